//! Questions to the person. A question and its answer are records, so any client can answer and a reload loses neither.
//! Any number can be open at once.

use harness_api::{ErrorCode, Failure};
use session_store::Summary;
use session_store::record::{Answer, Body, Decision, Question, Settings, Topic};
use tokio::sync::oneshot;

use super::{Session, Status, Writer};
use crate::io::failure::invalid;

impl Session {
    /// Waits for the answer, which is None if the question is withdrawn. The caller must not hold a `Working`
    /// meanwhile, or it would hold up a reload.
    pub async fn ask(&self, call: &str, topic: Topic) -> Result<Option<Answer>, Failure> {
        let (asker, answer) = oneshot::channel();
        self.writer().ask(call, topic, asker)?;
        Ok(answer.await.ok().flatten())
    }

    /// Asks what belongs to no call, and withdraws the question if `over` comes first.
    pub async fn ask_until(&self, topic: Topic, over: impl Future) -> Result<Option<Answer>, Failure> {
        let (asker, answer) = oneshot::channel();
        let id = self.writer().ask_anew(None, topic, Vec::new(), asker)?;
        self.answer_before(id, answer, over).await
    }

    /// The same for a call that is running. No successor takes that up, so the same topic is a new question each time.
    pub async fn ask_during(&self, call: &str, topic: Topic, over: impl Future) -> Result<Option<Answer>, Failure> {
        let (asker, answer) = oneshot::channel();
        let id = {
            let mut writer = self.writer();
            if !self.inspect(|log| log.open_calls.iter().any(|open| open.call.id == call))? {
                return Ok(None);
            }
            writer.ask_anew(Some(call), topic, Vec::new(), asker)?
        };
        self.answer_before(id, answer, over).await
    }

    async fn answer_before(
        &self,
        id: String,
        mut answer: oneshot::Receiver<Option<Answer>>,
        over: impl Future,
    ) -> Result<Option<Answer>, Failure> {
        tokio::select! {
            answer = &mut answer => return Ok(answer.ok().flatten()),
            _ = over => {}
        }
        let mut writer = self.writer();
        // Without its asker the question is no longer listed, even if the disk refuses the record.
        if writer.state().askers.remove(&id).is_some() {
            writer.append(vec![Body::QuestionAnswered { id, answer: None }])?;
        }
        Ok(answer.try_recv().ok().flatten())
    }

    /// The first answer counts. One to the copy of a worker's question is passed on to that worker.
    pub async fn answer(&self, id: &str, answer: Answer) -> Result<(), Failure> {
        self.answer_masked(id, answer.clone(), answer).await
    }

    /// The same, where `answer` is what is stored, and only the asker gets `unmasked`.
    pub async fn answer_masked(&self, id: &str, answer: Answer, unmasked: Answer) -> Result<(), Failure> {
        let command = self.commands.lock().await;
        let question = self.open_question(id)?;
        if let Some(worker) = &question.worker {
            drop(command);
            return Box::pin(self.worker(worker)?.answer_masked(id, answer, unmasked)).await;
        }
        match (&question.topic, &answer) {
            (Topic::Approval(approval), Answer::Approval { decision: Decision::Always, .. }) => {
                self.services.permissions.save(&self.project(), &approval.rules, false)?;
            }
            (Topic::Approval(_), Answer::Approval { .. })
            | (Topic::Questions { .. } | Topic::Plan { .. }, Answer::Approval { decision: Decision::Deny, .. })
            | (
                Topic::Form { .. } | Topic::Link { .. },
                Answer::Form { .. } | Answer::Dismissed | Answer::Approval { decision: Decision::Deny, .. },
            )
            | (Topic::Questions { .. }, Answer::Questions { .. })
            | (Topic::Plan { .. }, Answer::Plan { .. }) => {}
            _ => return Err(invalid("That question needs another kind of answer.")),
        }
        let mut writer = self.writer();
        // Its turn may have ended while the rules were saved.
        writer.open_question(id)?;
        let mut bodies = Vec::new();
        if let Answer::Plan { mode, .. } = answer {
            bodies.push(Body::Configured(Settings { mode, ..writer.status()?.summary.settings }));
        }
        bodies.push(Body::QuestionAnswered { id: id.into(), answer: Some(answer) });
        // Failing to send means that the asker has stopped waiting.
        writer.append_and(bodies, |state| drop(state.askers.remove(id).map(|asker| asker.send(Some(unmasked)))))
    }

    pub fn open_question(&self, id: &str) -> Result<Question, Failure> {
        self.writer().open_question(id)
    }
}

impl Writer<'_> {
    /// A call that a successor takes up asks again, and then finds its question, and perhaps the answer, in the log.
    fn ask(&mut self, call: &str, topic: Topic, asker: oneshot::Sender<Option<Answer>>) -> Result<(), Failure> {
        let mut state = self.state();
        let log = state.log_state()?;
        if !log.open_calls.iter().any(|open| open.call.id == call) {
            return Ok(());
        }
        let earlier = log.questions_of(call).find(|(question, _)| question.topic == topic).cloned();
        match earlier {
            Some((_, Some(answer))) => drop(asker.send(Some(answer))),
            Some((question, None)) => drop(state.askers.insert(question.id, asker)),
            None => {
                // After a reload the call may have come to mean something else, as when its file has changed.
                let withdrawals = log.withdrawing(call, |question| !state.askers.contains_key(&question.id));
                drop(state);
                self.ask_anew(Some(call), topic, withdrawals, asker)?;
            }
        }
        Ok(())
    }

    /// Appends a question after `bodies`, and gives its id.
    fn ask_anew(
        &mut self,
        call: Option<&str>,
        topic: Topic,
        mut bodies: Vec<Body>,
        asker: oneshot::Sender<Option<Answer>>,
    ) -> Result<String, Failure> {
        let id = format!("{:016x}", fastrand::u64(..));
        bodies.push(Body::QuestionAsked(Question { id: id.clone(), call: call.map(Into::into), worker: None, topic }));
        self.append_and(bodies, |state| drop(state.askers.insert(id.clone(), asker)))?;
        Ok(id)
    }

    /// Withdraws the questions whose connections ended with an earlier daemon.
    pub(super) fn withdraw_abandoned(&mut self) -> Result<(), Failure> {
        let questions = self.summary()?.questions.into_iter();
        let abandoned = questions.filter(|question| self.is_abandoned(question));
        let withdrawals = abandoned.map(|question| Body::QuestionAnswered { id: question.id, answer: None }).collect();
        self.append(withdrawals)
    }

    pub(super) fn is_abandoned(&self, question: &Question) -> bool {
        question.is_for_connection() && !self.state().askers.contains_key(&question.id)
    }

    fn open_question(&self, id: &str) -> Result<Question, Failure> {
        let closed = "That question is no longer open: it was answered, or its turn or command ended.";
        let found = self.status()?.open_questions().find(|question| question.id == id).cloned();
        found.ok_or_else(|| Failure::new(ErrorCode::NotFound, closed))
    }
}

impl Status {
    /// That of a session which is not in memory. Neither a turn nor a connection waits in such a one.
    pub fn at_rest(mut summary: Summary) -> Self {
        summary.questions.retain(|question| !question.is_for_connection());
        Self { summary, running: false }
    }

    /// A call's question is over once its turn no longer runs, even if a crash kept that from being recorded.
    pub fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.summary.questions.iter().filter(|question| self.running || question.call.is_none())
    }
}

use std::time::Duration;

use futures_util::FutureExt;
use harness_api::Locations;
use session_store::record::{Approval, Decision, Subject, Topic, TurnEnd};

use super::*;

fn sessions(home: &std::path::Path) -> Arc<Sessions> {
    let locations = Locations::find(|name| (name == "HORON_AGENT_HOME").then(|| home.display().to_string())).unwrap();
    let services = Arc::new(Services::new(locations, Duration::ZERO));
    Sessions::new(
        services,
        Duration::ZERO,
        Box::new(|_, _| Box::pin(async { Ok(Outcome::Completed(Default::default())) })),
    )
}

fn fetching(url: &str) -> Topic {
    let subject = Subject::Fetch { url: url.into() };
    Topic::Approval(Approval {
        tool: "bash".into(),
        subject,
        reason: String::new(),
        model_reason: None,
        rules: Vec::new(),
    })
}

fn open_ids(session: &Session) -> Vec<String> {
    session.status().unwrap().open_questions().map(|question| question.id.clone()).collect()
}

#[tokio::test]
async fn questions_without_a_call_stay_open_side_by_side_and_each_gets_its_own_answer() {
    let home = tempfile::tempdir().unwrap();
    let session = sessions(home.path()).create(Created::default(), Vec::new()).unwrap();
    let mut first = Box::pin(session.ask_until(fetching("https://a.test"), std::future::pending::<()>()));
    let mut second = Box::pin(session.ask_until(fetching("https://b.test"), std::future::pending::<()>()));
    assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
    session.record(Body::TurnEnded(TurnEnd::default())).unwrap();
    let [first_id, second_id] = &open_ids(&session)[..] else { panic!("two are open") };

    let denial = Answer::Approval { decision: Decision::Deny, message: Some("Use the mirror.".into()) };
    let wrong_kind = session.answer(second_id, Answer::Unknown { topic: "form".into() }).await;
    assert_eq!(wrong_kind.unwrap_err().code, ErrorCode::InvalidParams);
    session.answer(second_id, denial.clone()).await.unwrap();
    assert_eq!(second.await.unwrap(), Some(denial.clone()));
    assert_eq!(session.answer(second_id, denial.clone()).await.unwrap_err().code, ErrorCode::NotFound);
    assert!((&mut first).now_or_never().is_none());

    let after_a_restart = sessions(home.path()).open(&session.id).unwrap();
    assert_eq!(open_ids(&after_a_restart), std::slice::from_ref(first_id));
    after_a_restart.answer(first_id, denial).await.unwrap();
    assert!(open_ids(&after_a_restart).is_empty());
}

#[tokio::test]
async fn a_worker_does_not_begin_once_its_parent_has_no_turn() {
    let home = tempfile::tempdir().unwrap();
    let sessions = sessions(home.path());
    let parent = sessions.create(Created::default(), Vec::new()).unwrap();
    let created = Created { parent: Some(parent.id.to_string()), cwd: home.path().into(), ..Created::default() };
    let worker = sessions.create(created, Vec::new()).unwrap();
    parent.load().unwrap();
    let message = Message { id: "late".into(), text: "go".into(), ..Message::default() };
    let request = TurnRequest { env: Environment::default(), options: Default::default(), compact: false };
    let refusal = worker.prompt(message, request).await.unwrap_err();
    assert_eq!(refusal.message, "The turn that asked for this worker has ended.");
}

#[tokio::test(start_paused = true)]
async fn a_session_is_in_use_for_as_long_as_a_client_follows_it() {
    let home = tempfile::tempdir().unwrap();
    let session = sessions(home.path()).create(Created::default(), Vec::new()).unwrap();
    let minute = Duration::from_secs(60);
    let start = tokio::time::Instant::now();
    let subscription = session.subscribe().unwrap();
    let users = session.users();
    tokio::join!(users.none_for(minute), async {
        tokio::time::sleep(10 * minute).await;
        drop(subscription);
    });
    assert_eq!(start.elapsed(), 11 * minute);
}

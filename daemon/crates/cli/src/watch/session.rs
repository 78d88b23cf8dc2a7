//! Draws a session for `observe`. Leaving stops nothing.

use agent_sdk::Client;
use harness_api::{Activity, EventBody, GetHistory, SessionId};

use super::Watch;
use crate::follow::{idle_since, latest_turn};
use crate::output::Exit;
use crate::questions::approve;
use crate::transcript::Audience;
use crate::{Result, computer};

pub async fn follow(client: Client, session: SessionId, until_idle: bool) -> Result {
    let mut events = client.subscribe(session, None).await?;
    let state = events.state().clone();
    let session = &state.info.id;
    let mut page = client.call(GetHistory { session: session.clone(), ..Default::default() }).await?;
    page.events.retain(|event| event.seq <= Some(state.info.last_seq));
    let mut watch = Watch::open(Audience::Observer, "Esc leaves").await?;
    watch.begin(&client, &state, latest_turn(&page.events), state.info.last_seq);
    let followed: Result = async {
        let mut is_idle = state.info.activity == Activity::Idle;
        while !(until_idle && is_idle) {
            let event = watch.until(events.next()).await??;
            watch.show(&event);
            let is_end = until_idle && matches!(event.body, EventBody::TurnEnded { .. });
            is_idle = is_end && watch.until(idle_since(&client, &event)).await??.is_some();
        }
        watch.settle(&mut events).await
    }
    .await;
    let is_running = watch.transcript.is_running();
    let is_asking = watch.panel.is_asking();
    drop(watch);
    if followed.as_ref().is_err_and(|error| error.exit == Exit::Interrupted) {
        if is_running {
            let turn = if is_asking { "still waits for an answer" } else { "goes on" };
            note!("\nThe turn {turn}. To stop it: {} cancel {session}", computer::program());
        } else if is_asking {
            note!("\n{}", approve::left_open(session));
        }
    }
    followed
}

//! An answer that is fetched while keys go on being taken.

use agent_sdk::Client;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use harness_api::Method;

use crate::Result;

/// Putting another in its place drops the answer that was on its way.
#[derive(Default)]
pub enum Lookup<T> {
    #[default]
    Unasked,
    Waiting(LocalBoxFuture<'static, Result<T>>),
    Found(T),
    Failed(String),
}

impl<T> Lookup<T> {
    /// Nothing is done before `arrival` is awaited.
    pub fn of(answer: impl Future<Output = Result<T>> + 'static) -> Self {
        Self::Waiting(answer.boxed_local())
    }

    /// The daemon's answer.
    pub fn call<M: Method<Result = T> + 'static>(client: &Client, method: M) -> Self {
        let client = client.clone();
        Self::of(async move { Ok(client.call(method).await?) })
    }

    /// Waits for ever if no answer is on its way. Dropping the future loses nothing.
    pub async fn arrival(&mut self) {
        let Self::Waiting(answer) = self else { return std::future::pending().await };
        *self = answer.await.map_or_else(|error| Self::Failed(error.message), Self::Found);
    }

    pub fn is_unasked(&self) -> bool {
        matches!(self, Self::Unasked)
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Waiting(_))
    }

    pub fn found(&self) -> Option<&T> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }

    pub fn failure(&self) -> Option<&str> {
        if let Self::Failed(message) = self { Some(message) } else { None }
    }
}

use crate::environment::{self, Environment};
pub struct Daemon(Environment, tokio::sync::OnceCell<Environment>);
impl Daemon {
    pub fn new(e: Environment) -> Self { Self(e, Default::default()) }
    pub async fn environment(&self) -> &Environment { self.1.get_or_init(|| environment::with_login_shell(self.0.clone())).await }
    pub async fn stop(&self) -> Result<(), String> { Err("not connected".into()) }
}
pub async fn follow(_app: tauri::AppHandle) {}

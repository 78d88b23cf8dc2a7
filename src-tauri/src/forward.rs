#[derive(Default)]
pub struct Connections;
impl Connections { pub fn close_all(&self) {} }
#[tauri::command]
pub async fn connect() -> Result<(), String> { Err("The shell is not connected to the daemon yet.".into()) }
#[tauri::command]
pub async fn forward() {}

//! `usage`: what the stored sessions have used and cost, by day, model and project.

use std::path::{Path, PathBuf};

use agent_sdk::Client;
use base::policy::{Project, real_path};
use clap::Args;
use harness_api::{GetTrust, GetUsage, UsageRow};

use super::{Result, computer, connect, cost, folder, output};

#[derive(Args)]
pub struct Usage {
    /// Today and the days before it
    #[arg(long, value_name = "COUNT", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=3660))]
    days: u32,
    /// Only the project that this folder belongs to
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
}

impl Usage {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let project = match &self.project {
            Some(named) => Some(project_of(&client, named).await?),
            None => None,
        };
        let place = project.as_ref().map(|project| format!(" in {project}")).unwrap_or_default();
        let report = client.call(GetUsage { days: Some(self.days), project, time_zone: None }).await?;
        if json {
            return output::json(&report);
        }
        let period = if self.days == 1 { format!("Today{place}") } else { format!("Last {} days{place}", self.days) };
        if report.models.is_empty() {
            return say!("{period}: nothing was used.");
        }
        say!("{period}: {}", cost::summary(&report.total))?;
        for (kind, rows) in [("day", &report.days), ("model", &report.models), ("project", &report.projects)] {
            say!("")?;
            output::table(
                [kind, "input", "cached", "output", "cost"],
                rows.iter().filter(|row| is_used(row)).map(cells),
            )?;
        }
        Ok(())
    }
}

/// A project whose folder has gone can still be named by its old path.
async fn project_of(client: &Client, named: &Path) -> Result<String> {
    let cwd = folder(Some(named))?;
    if computer::host().is_some() {
        return match client.call(GetTrust { cwd: cwd.clone() }).await {
            Ok(trust) => Ok(trust.project),
            Err(error) if error.code().is_some() => Ok(cwd),
            Err(error) => Err(error.into()),
        };
    }
    let real = real_path(Path::new(&cwd));
    folder(Some(&if real.exists() { Project::find(&real).main } else { real }))
}

fn is_used(UsageRow { usage, .. }: &UsageRow) -> bool {
    usage.input_tokens > 0 || usage.output_tokens > 0 || usage.cost_usd != Some(0.0)
}

fn cells(UsageRow { name, usage }: &UsageRow) -> [String; 5] {
    let [input, output] = [usage.input_tokens, usage.output_tokens].map(cost::count);
    [name.clone(), input, cost::cached_share(usage), output, cost::of(usage)]
}

use analysis::simulator::{Metrics, Model, Options};
use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
pub struct Request {
    #[arg(long)]
    pub export: PathBuf,
    #[arg(long, default_value = ".")]
    pub output: PathBuf,
    #[arg(long, value_parser = Model::of)]
    pub soc_version: Option<Model>,
    #[arg(long, default_value = "", value_parser = Metrics::parse_list)]
    pub aic_metrics: Metrics,
    #[arg(long, value_delimiter = '|')]
    pub core_id: Vec<u32>,
}
impl Request {
    pub fn options(&self) -> Options {
        Options {
            model: self.soc_version.clone(),
            metrics: self.aic_metrics,
            cores: self.core_id.iter().copied().collect(),
        }
    }
    pub fn stored(&self) -> store::ProfileOptions {
        store::ProfileOptions { metrics: self.aic_metrics.list(), ..Default::default() }
    }
}
pub fn parse() -> Option<Request> {
    (std::env::args_os().nth(2)? == "simulator")
        .then(|| Request::parse_from(std::env::args_os().skip(2)))
}

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) const TOO_MANY_RANKS: &str = "its job has more ranks than any that is recorded";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is not a run folder and holds none", .0.display())]
    NoRun(PathBuf),
    #[error("{} is not a dump/ folder and holds none: no op_basic_info.txt was found", .0.display())]
    NoDump(PathBuf),
    #[error("{} holds no simulator logs: {cause}", path.display())]
    NoLogs { path: PathBuf, cause: String },
    #[error("{} cannot be analysed: {cause}", path.display())]
    Unsupported { path: PathBuf, cause: String },
    #[error("cannot replay {}: {cause}", path.display())]
    Capture { path: PathBuf, cause: String },
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format {found}, and this kernscope reads up to {}: upgrade it", path.display(), crate::FORMAT)]
    NewerFormat { path: PathBuf, found: u32 },
}

pub(crate) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { action, path: path.into(), cause }
}

pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::Damaged { path: path.into(), cause: cause.to_string() }
}

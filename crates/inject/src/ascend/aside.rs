//! Keeps our calls out of what the runtime remembers of a thread: its last error and last task.

use super::api::*;
use crate::host;

/// Runs `work` on a thread of ours, in `context`.
pub fn in_context<T>(context: Context, work: impl FnOnce() -> T) -> Option<T> {
    host::on_own_thread(|| {
        rtCtxSetCurrent(context);
        work()
    })
}

/// For queries, which may fail. The last error can be cleared but not set, so a thread that has
/// one asks through another.
pub fn quietly<T>(ask: impl FnOnce() -> Option<T>) -> Option<T> {
    if rtPeekAtLastError(0) != OK {
        return in_context(current_context()?, ask)?;
    }
    let answer = ask();
    rtGetLastError(0);
    answer
}

/// Where this fails, so does the call of the program's that we are about to make, and alike.
pub fn current_context() -> Option<Context> {
    ask(rtCtxGetCurrent).ok()
}

//! For calling vendors' libraries, which only our child processes do.

use std::ffi::CString;

/// Up to the first NUL.
pub fn terminated(text: impl AsRef<[u8]>) -> CString {
    let text = text.as_ref().split(|&byte| byte == 0).next().unwrap_or_default();
    CString::new(text).expect("it has no NUL")
}

/// Calls a function of a library, with the C types of the arguments as written.
macro_rules! call {
    ($library:expr, [$name:expr]($($argument:expr => $type:ty),* $(,)?) -> $result:ty) => {
        $library.get::<unsafe extern "C" fn($($type),*) -> $result>($name)?($($argument),*)
    };
    ($library:expr, $name:ident $($rest:tt)*) => {
        call!($library, [stringify!($name)] $($rest)*)
    };
}
pub(crate) use call;

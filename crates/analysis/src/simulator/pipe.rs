//! The pipes of a core, and the other rows of its timeline.

macro_rules! pipes {
    ($($pipe:ident $name:literal $(| $alias:literal)*,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Pipe { $($pipe,)* }

        impl Pipe {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$pipe),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$pipe => $name,)* }
            }

            /// From any word that the logs have for it.
            pub fn named(word: &[u8]) -> Option<Self> {
                $(if word == $name.as_bytes() $(|| word == $alias.as_bytes())* {
                    return Some(Self::$pipe);
                })*
                None
            }
        }
    };
}

pipes! {
    Scalar "SCALAR",
    Vector "VECTOR" | "VEC" | "VEC0" | "VECTOR0",
    Cube "CUBE",
    Mte1 "MTE1",
    Mte2 "MTE2",
    Mte3 "MTE3",
    Fixp "FIXP" | "FIX_PIPE",
    FlowControl "FLOWCTRL" | "FC",
    All "ALL",
    Event "EVENT" | "ISSUE",
    VectorExecute "RVECEX",
    VectorLoop "RVECLP",
    VectorStore "RVECST",
    VectorLoad "RVECLD",
    VectorScalar "RVECSU",
    PushQueue "PUSHQ",
    CacheMiss "CACHEMISS",
    UserMark "USERMARK",
}

impl Pipe {
    pub(super) fn of_instruction(word: &[u8], name: &[u8]) -> Self {
        let is_access = || name.windows(9).any(|it| it == b"scalar_ld" || it == b"scalar_st");
        Self::named(word).unwrap_or_else(|| if is_access() { Self::Scalar } else { Self::All })
    }
}

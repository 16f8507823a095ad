//! The host languages and the directive models.

use std::borrow::Cow;

/// A host language, with Fortran's two source forms told apart.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::EnumMessage,
    strum::VariantArray,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    C,
    #[strum(serialize = "c++", serialize = "cpp")]
    Cpp,
    #[strum(serialize = "fortran-free", serialize = "fortran", serialize = "free")]
    FreeFortran,
    #[strum(serialize = "fortran-fixed", serialize = "fixed")]
    FixedFortran,
}

impl Language {
    /// The language that compilers assume for a file name's suffix.
    pub fn from_suffix(suffix: &str) -> Option<Self> {
        if matches!(suffix, "C" | "H") {
            return Some(Self::Cpp);
        }
        match suffix.to_ascii_lowercase().as_str() {
            "c" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "cu" | "hh" | "hpp" | "hxx" | "h++" | "cuh" | "tpp" | "ipp" | "tcc"
            | "txx" | "icc" | "ixx" => Some(Self::Cpp),
            "f90" | "f95" | "f03" | "f08" | "f18" | "h90" | "cuf" | "fypp" => Some(Self::FreeFortran),
            "f" | "for" | "ftn" | "f77" => Some(Self::FixedFortran),
            _ => None,
        }
    }

    pub fn is_fortran(self) -> bool {
        matches!(self, Self::FreeFortran | Self::FixedFortran)
    }

    /// The form in which two names are compared: Fortran ignores letter case.
    pub fn key(self, name: &str) -> Cow<'_, str> {
        if self.is_fortran() && name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            Cow::Owned(name.to_ascii_lowercase())
        } else {
            Cow::Borrowed(name)
        }
    }

    /// The form in which two expressions are compared: without blanks, and in Fortran in lower case.
    pub fn squeezed(self, text: &str) -> String {
        self.key(text).replace(char::is_whitespace, "")
    }
}

/// A directive model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Model {
    Omp,
    Acc,
}

impl Model {
    /// The word that follows `#pragma` or `!$`.
    pub fn sentinel(self) -> &'static str {
        match self {
            Self::Acc => "acc",
            Self::Omp => "omp",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Acc => "OpenACC",
            Self::Omp => "OpenMP",
        }
    }

    /// The macro that a compiler defines when the model is turned on.
    pub fn guard(self) -> &'static str {
        match self {
            Self::Acc => "_OPENACC",
            Self::Omp => "_OPENMP",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Acc => Self::Omp,
            Self::Omp => Self::Acc,
        }
    }
}

//! The procedures and constants that come with each language.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::Mode;
use crate::facts::Facts;

/// Functions that only read their arguments: the standard's, and common extensions.
const FORTRAN_FUNCTIONS: &str = "abs achar acos acosd acosh adjustl adjustr aimag aint algama all allocated alog \
    alog10 amax0 amax1 amin0 amin1 amod and anint any asin asind asinh associated atan atan2 atan2d atand atanh \
    bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn bge bgt bit_size ble blt btest c_associated c_funloc \
    c_loc c_sizeof cabs ccos cdabs cdcos cdexp cdlog cdsin cdsqrt ceiling cexp char clog cmplx \
    command_argument_count complex conjg cos cosd cosh cotan count cshift csin csqrt dabs dacos dacosh dasin dasinh \
    datan datan2 datanh dble dcmplx dconjg dcos dcosd dcosh ddim derf derfc dexp dfloat dgamma digits dim dimag dint \
    dlgama dlog dlog10 dmax1 dmin1 dmod dnint dot_product dprod dreal dshiftl dshiftr dsign dsin dsind dsinh dsqrt \
    dtan dtand dtanh eoshift epsilon erf erfc erfc_scaled exp exponent extends_type_of findloc float floor fraction \
    gamma huge hypot iabs iachar iall iand iany ibclr ibits ibset ichar idim idint idnint ieee_is_finite \
    ieee_is_nan ieee_is_negative ieee_is_normal ieee_value ieor ifix imag imagpart index int int8 ior iparity \
    is_contiguous is_iostat_end is_iostat_eor ishft ishftc isign isnan kind lbound leadz len len_trim lgamma lge lgt \
    lle llt loc log log10 log_gamma logical lshift maskl maskr matmul max max0 max1 maxexponent maxloc maxval merge \
    merge_bits min min0 min1 minexponent minloc minval mod modulo nearest new_line nint norm2 not null or pack \
    parity popcnt poppar precision present product radix range rank real realpart repeat reshape rrspacing rshift \
    same_type_as scale scan selected_char_kind selected_int_kind selected_real_kind set_exponent shape shifta \
    shiftl shiftr sign sin sind sinh size sizeof sngl spacing spread sqrt storage_size sum tan tand tanh tiny \
    trailz transfer transpose trim ubound unpack verify xor zabs zcos zexp zlog zsin zsqrt";

/// Each also has forms that end in `f` and `l`.
const C_MATHS: &str = "acos acosh asin asinh atan atan2 atanh cabs cacos carg casin catan cbrt ccos ccosh ceil cexp \
    cimag clog conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan ctanh erf erfc exp exp10 exp2 expm1 fabs \
    fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint \
    lround modf nan nearbyint nextafter pow remainder remquo rint round scalbn sin sincos sinh sqrt tan tanh tgamma \
    trunc";

const OTHER_C_FUNCTIONS: &str = "abs arg clamp complex div fpclassify imag isfinite isinf isnan isnormal labs llabs \
    max min norm polar real signbit CMPLX CMPLXF CMPLXL size_t ptrdiff_t int32_t int64_t uint32_t uint64_t";

/// Macros and constants of the standard headers, which are not read.
const C_CONSTANTS: &str = "NULL EOF INFINITY NAN HUGE_VAL HUGE_VALF RAND_MAX EXIT_SUCCESS EXIT_FAILURE CHAR_BIT \
    CLOCKS_PER_SEC I _Complex_I true false nullptr std::endl M_E M_LN10 M_LN2 M_LOG10E M_LOG2E M_PI M_PI_2 M_PI_4 \
    M_1_PI M_2_PI M_2_SQRTPI M_SQRT1_2 M_SQRT2";

const C_LIMIT_PREFIXES: &str = "CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG SIZE FLT DBL LDBL INT8 \
    INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64";

/// The rest of C's library. None of these takes a reference.
const C_LIBRARY: &str = "abort aligned_alloc alloca assert atof atoi atol bsearch calloc clock drand48 erand48 exit \
    fflush fprintf fputc fputs free isalnum isalpha isdigit isgreater isgreaterequal isless islessequal islower isspace \
    isunordered isupper j0 j1 jn ldiv malloc memchr memcmp memcpy memmove memset nexttoward offsetof printf putchar puts \
    qsort rand rand_r realloc scalbln snprintf sprintf srand static_assert strcat strchr strcmp strcpy strlen strncmp \
    strncpy strstr strtod strtol time tolower toupper va_arg va_end va_start y0 y1 yn";

/// What C++ code may call without `std::`, after `using namespace std`.
const CPP_LIBRARY: &str = "accumulate array begin copy copy_n end exchange fill fill_n for_each forward get \
    inner_product iota lower_bound make_pair make_tuple max_element min_element move pair reverse sort swap tie \
    transform tuple upper_bound";

/// The intrinsic subroutines and the functions of Fortran's own modules that [`subroutine_outputs`] does not list.
const OTHER_FORTRAN_PROCEDURES: &str = "atomic_add atomic_cas atomic_define atomic_ref c_f_strpointer cospi f_c_string \
    irand out_of_range rand reduce sinpi tanpi";

/// Whether the language, its standard library or a model's runtime library has a procedure of this name.
pub fn is_library(facts: &Facts, name: &str) -> bool {
    let key = facts.language.key(name);
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|it| key.trim_start_matches("::").starts_with(it));
    has_prefix(&["acc_", "omp_", "accomp_"])
        || match facts.language.is_fortran() {
            true => {
                is_intrinsic_function(&key)
                    || subroutine_outputs(&key).is_some()
                    || has(OTHER_FORTRAN_PROCEDURES, &key)
                    || has_prefix(&["ieee_"])
            }
            false => is_c_library(name) || has(CPP_LIBRARY, name) || has_prefix(&["std::"]),
        }
}

pub fn is_c_library(name: &str) -> bool {
    let name = name.trim_start_matches("::").trim_start_matches("std::");
    is_c_maths(name)
        || name.strip_suffix("_C").is_some_and(|ty| has(C_LIMIT_PREFIXES, ty))
        || has(C_LIBRARY, name)
        || ["__builtin_", "__atomic_", "__sync_"].iter().any(|it| name.starts_with(it))
}

/// Whether a class of this name, which no file in sight defines, is the standard library's.
pub fn is_library_class(key: &str) -> bool {
    key.starts_with("std::") || has("array complex pair span string tuple valarray vector", key)
}

fn has(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

pub fn is_intrinsic_function(key: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| FORTRAN_FUNCTIONS.split_ascii_whitespace().collect());
    ALL.contains(key)
}

/// Whether an intrinsic function reads no element of its first argument.
pub fn is_inquiry(key: &str) -> bool {
    has("allocated associated epsilon huge kind lbound len present shape size tiny ubound", key)
}

/// For an intrinsic subroutine, what it does to the argument at each position.
pub fn subroutine_outputs(key: &str) -> Option<impl Fn(usize) -> Mode> {
    use Mode::{MayWrite, Read, Write};
    let modes: &[Mode] = match key {
        "random_number" | "cpu_time" | "system_clock" | "date_and_time" | "get_command" => &[Write],
        "getarg" | "getenv" | "get_command_argument" | "get_environment_variable" => &[Read, MayWrite],
        "c_f_pointer" | "c_f_procpointer" => &[Read, MayWrite, Read],
        "mvbits" => &[Read, Read, Read, MayWrite, Read],
        "move_alloc" | "random_seed" | "execute_command_line" => &[MayWrite],
        "exit" | "abort" | "flush" | "sleep" | "random_init" => &[Read],
        _ => return None,
    };
    Some(move |position: usize| modes.get(position).or(modes.last()).copied().unwrap_or(MayWrite))
}

pub fn is_c_maths(name: &str) -> bool {
    let name = name.trim_start_matches("::").trim_start_matches("std::").trim_start_matches("__builtin_");
    has(OTHER_C_FUNCTIONS, name)
        || name.starts_with("numeric_limits")
        || has(C_MATHS, name)
        || name.strip_suffix(['f', 'l']).is_some_and(|name| has(C_MATHS, name))
}

pub fn is_c_constant(name: &str) -> bool {
    let is_limit = |(prefix, limit)| has(C_LIMIT_PREFIXES, prefix) && matches!(limit, "MAX" | "MIN" | "EPSILON");
    has(C_CONSTANTS, name) || name.rsplit_once('_').is_some_and(is_limit)
}

/// Member functions that, by the standard library's convention, leave their object as it is.
pub fn is_observer(name: &str) -> bool {
    matches!(name, "size" | "empty" | "length" | "capacity" | "extent" | "real" | "imag" | "c_str")
}

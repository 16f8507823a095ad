//! The typed syntax of a directive. Every span points into the source file.

use strum::{EnumIter, EnumString, IntoStaticStr};

use crate::{Language, Span, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directive {
    /// `end ...`
    pub is_end: bool,
    /// The parts of a compound name, outermost first: `parallel loop` has two.
    pub leaves: Vec<Leaf>,
    /// The words of the name, with `end`. `target enter data` has three words and one leaf.
    pub words: Vec<Text>,
    /// What `wait(1)`, `cache(a)`, `routine(f)` or `declare target(x)` has after its name, as a clause of kind
    /// [`ClauseKind::Argument`] with an empty name.
    pub argument: Option<Clause>,
    pub clauses: Vec<Clause>,
}

impl Directive {
    pub fn has(&self, leaf: Leaf) -> bool {
        self.leaves.contains(&leaf)
    }

    pub fn name_span(&self) -> Span {
        self.words.iter().map(|word| word.span).reduce(Span::to).unwrap_or_default()
    }

    pub fn clause(&self, kind: ClauseKind) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.kind == kind)
    }

    /// What the directive applies to: that of its innermost leaf.
    pub fn association(&self) -> Association {
        self.leaves.last().map_or(Association::Standalone, |leaf| leaf.association())
    }
}

/// A directive name that is not made of others. `Parallel`, `Loop` and `Atomic` are in both models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Leaf {
    Parallel,
    Loop,
    Atomic,

    Serial,
    Kernels,
    Data,
    #[strum(serialize = "enter data")]
    EnterData,
    #[strum(serialize = "exit data")]
    ExitData,
    #[strum(serialize = "host_data")]
    HostData,
    Update,
    Wait,
    Cache,
    Routine,
    Declare,
    Init,
    Shutdown,
    Set,

    Target,
    #[strum(serialize = "target data")]
    TargetData,
    #[strum(serialize = "target enter data")]
    TargetEnterData,
    #[strum(serialize = "target exit data")]
    TargetExitData,
    #[strum(serialize = "target update")]
    TargetUpdate,
    Teams,
    Distribute,
    /// `for` in C and `do` in Fortran.
    For,
    Simd,
    Task,
    Taskloop,
    Taskwait,
    Taskgroup,
    Taskyield,
    Barrier,
    #[strum(serialize = "declare target")]
    DeclareTarget,
    #[strum(serialize = "begin declare target")]
    BeginDeclareTarget,
    #[strum(serialize = "declare mapper")]
    DeclareMapper,
    Requires,
    Interop,
    Tile,
    Workdistribute,
    /// Any other OpenMP directive that encloses a block, such as `critical` or the `sections` of
    /// `parallel sections`. Its name is in `words`, and its clauses are not read.
    OtherBlock,
    /// Any other OpenMP directive that applies to a loop, such as `unroll`.
    OtherLoop,
    /// Any other OpenMP directive, known or not.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Association {
    /// The next statement in C; everything up to the end directive in Fortran.
    Block,
    /// The next loop. In Fortran the end directive is optional.
    Loop,
    /// The next statement, or the next two under Fortran's `capture`. The end directive may be optional.
    Atomic,
    Standalone,
}

impl Leaf {
    pub fn association(self) -> Association {
        use Leaf::*;
        match self {
            Parallel | Serial | Kernels | Data | HostData | Target | TargetData | Teams | Task | Taskgroup
            | Workdistribute | OtherBlock => Association::Block,
            Loop | Distribute | For | Simd | Taskloop | Tile | OtherLoop => Association::Loop,
            Atomic => Association::Atomic,
            EnterData | ExitData | Update | Wait | Cache | Routine | Declare | Init | Shutdown | Set
            | TargetEnterData | TargetExitData | TargetUpdate | Taskwait | Taskyield | Barrier | DeclareTarget
            | BeginDeclareTarget | DeclareMapper | Requires | Interop | Other => Association::Standalone,
        }
    }

    /// Whether its clauses are carried through without being read.
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Tile | Self::Workdistribute | Self::OtherBlock | Self::OtherLoop | Self::Other)
    }

    pub fn spelling(self, language: Language) -> &'static str {
        if self == Self::For && language.is_fortran() { "do" } else { self.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// Old spellings have the kind of the current one: `pcopy` and `present_or_copy` are [`ClauseKind::Copy`].
    pub kind: ClauseKind,
    pub name: Text,
    /// From the name to the closing parenthesis.
    pub span: Span,
    /// The parentheses and what they hold.
    pub parentheses: Option<Span>,
    /// What stands before a colon: `always` and `to` in `map(always, to: a)`, `+` in `reduction(+: s)`, `force` in
    /// `collapse(force: 2)`, `target` in `if(target: c)`, `devnum: 1` and `queues` in `wait(devnum: 1: queues: 2)`,
    /// the lower bound in `num_teams(2: 8)`.
    pub modifiers: Vec<Modifier>,
    /// The colon that ends the modifiers.
    pub colon: Option<Span>,
    /// The step of `linear(i: 2)` and the alignment of `aligned(p: 64)` follow the variables, as expressions.
    pub items: Vec<Item>,
}

impl Clause {
    pub fn has_modifier(&self, name: &str) -> bool {
        self.modifiers.iter().any(|modifier| modifier.name.text.eq_ignore_ascii_case(name))
    }

    pub fn variables(&self) -> impl Iterator<Item = &Designator> {
        self.items.iter().filter_map(|item| match item {
            Item::Variable(designator) => Some(designator),
            Item::Expression { .. } => None,
        })
    }

    /// The first item, if it is an expression or a keyword.
    pub fn value(&self) -> Option<&Text> {
        match self.items.first()? {
            Item::Expression { value, .. } => Some(value),
            Item::Variable(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Modifier {
    pub name: Text,
    /// `id` in `mapper(id)`, or `1` in `devnum: 1`.
    pub value: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// In a clause that takes a list of variables or procedures.
    Variable(Designator),
    /// An expression, a keyword or `*`, with its label in `gang(num: 8, dim: 2)`.
    Expression { label: Option<Text>, value: Text },
}

impl Item {
    pub fn span(&self) -> Span {
        match self {
            Self::Variable(designator) => designator.text.span,
            Self::Expression { label, value } => label.as_ref().map_or(value.span, |label| label.span.to(value.span)),
        }
    }
}

/// A variable or a part of one: `a`, `p[0:n]`, `s%q(:, j)`, `this->v[:n]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Designator {
    pub text: Text,
    /// A name, with its qualifiers in C++ (`ns::a`); `/block/` for a common block; the whole of `(*p)` or `*p`,
    /// and in OpenMP the whole of `f(x)` or `c ? a : b`.
    pub base: Text,
    pub selectors: Vec<Selector>,
}

impl Designator {
    /// How many of its selectors lead to its last member. Zero if it has none.
    pub fn member_depth(&self) -> usize {
        self.selectors.iter().rposition(|it| matches!(it, Selector::Member { .. })).map_or(0, |last| last + 1)
    }

    /// The subscripts after its last member.
    pub fn own_subscripts(&self) -> impl Iterator<Item = &Subscript> {
        self.selectors[self.member_depth()..].iter().flat_map(|selector| match selector {
            Selector::Subscripts(subscripts) => subscripts.as_slice(),
            Selector::Member { .. } => &[],
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Member {
        name: Text,
        arrow: bool,
    },
    /// One pair of brackets in C, or all subscripts in one pair of parentheses in Fortran.
    Subscripts(Vec<Subscript>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subscript {
    Index(Text),
    /// `second` is a length in C and an upper bound in Fortran.
    Range {
        first: Option<Text>,
        second: Option<Text>,
        stride: Option<Text>,
    },
}

/// The clauses of both models. A name that both use has one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ClauseKind {
    /// The parentheses after a directive's name.
    #[strum(serialize = "")]
    Argument,

    Bind,
    Capture,
    Collapse,
    Copyin,
    Default,
    Detach,
    Device,
    DeviceType,
    Firstprivate,
    If,
    Link,
    Private,
    Read,
    Reduction,
    Update,
    Write,

    Async,
    Attach,
    Auto,
    Copy,
    Copyout,
    Create,
    DefaultAsync,
    Delete,
    DeviceNum,
    DeviceResident,
    Deviceptr,
    Finalize,
    Gang,
    Host,
    IfPresent,
    Independent,
    NoCreate,
    Nohost,
    NumGangs,
    NumWorkers,
    Present,
    #[strum(serialize = "self")]
    Self_,
    Seq,
    Tile,
    UseDevice,
    Vector,
    VectorLength,
    Wait,
    Worker,

    AcqRel,
    Acquire,
    Affinity,
    Aligned,
    Allocate,
    AtomicDefaultMemOrder,
    Compare,
    Defaultmap,
    Depend,
    Destroy,
    DistSchedule,
    DynamicAllocators,
    Enter,
    Fail,
    Final,
    From,
    Grainsize,
    HasDeviceAddr,
    Hint,
    InReduction,
    Indirect,
    Init,
    IsDevicePtr,
    Lastprivate,
    Linear,
    Map,
    Mergeable,
    Nogroup,
    Nontemporal,
    Nowait,
    NumTasks,
    NumTeams,
    NumThreads,
    Order,
    Ordered,
    Priority,
    ProcBind,
    Relaxed,
    Release,
    ReverseOffload,
    Safelen,
    Schedule,
    SeqCst,
    Shared,
    Simdlen,
    Sizes,
    TaskReduction,
    ThreadLimit,
    To,
    UnifiedAddress,
    UnifiedSharedMemory,
    Untied,
    Use,
    UseDeviceAddr,
    UseDevicePtr,
    UsesAllocators,
    Weak,
}

impl ClauseKind {
    pub fn spelling(self) -> &'static str {
        self.into()
    }
}

//! How OpenMP spells data clauses and compute constructs.

use super::dice::Dice;
use super::model::{Clause, Directive, Expr, INDICES, Name, Stmt};
use super::regions::Region;
use super::uses::Uses;
use super::variables::TEMPORARIES;

/// What comes before the items of a clause. `always` and `discard` have no counterpart in OpenACC.
pub fn head(kind: Name) -> Option<Name> {
    Some(match kind {
        "copy" => "map(tofrom: ",
        "copyin" => "map(to: ",
        "copyout" => "map(from: ",
        "create" => "map(alloc: ",
        "present" => "map(present, alloc: ",
        "always" => "map(always, tofrom: ",
        "delete" => "map(release: ",
        "discard" => "map(delete: ",
        "device" => "to(",
        "self" | "host" => "from(",
        _ => return None,
    })
}

impl Region {
    /// The construct with these clauses on its `target`. With `shares_no_temporary`, none of them is ever mapped.
    pub fn into_openmp(mut self, dice: &Dice, clauses: Vec<Clause>, shares_no_temporary: bool) -> Stmt {
        let (uses, has_teams) = (Uses::of(&self.body), self.name == "parallel");
        let is_one_loop = matches!(&self.body[..], [Stmt::Marked(_, inner)] if matches!(**inner, Stmt::Loop(..)));
        let has_copies = self.sharing.iter().any(|clause| matches!(clause, Clause::List(..)));
        let mut inner = Directive::new(if has_teams { "teams" } else { "" }, self.sharing);
        let mut private: Vec<Name> = TEMPORARIES.into_iter().chain(INDICES).filter(|name| uses.writes(name)).collect();

        let mut nest = None;
        if is_one_loop
            && !has_copies
            && !dice.chance(25)
            && let Some(Stmt::Marked(directive, statement)) = self.body.pop()
        {
            let is_descriptive = dice.chance(25) && has_teams && !uses.has_atomic;
            inner.name = format!("{} {}", inner.name, if is_descriptive { "loop" } else { &directive.name });
            inner.clauses.retain(|clause| !directive.clauses.contains(clause));
            // What is left are the loop's own indices, which `simd` and `loop` would write back.
            let is_stated = |name: Name, clause: &Clause| matches!(clause, Clause::List(_, items) if items.contains(&Expr::Scalar(name)));
            private.retain(|name| shares_no_temporary && !directive.clauses.iter().any(|it| is_stated(name, it)));
            inner.clauses.extend(directive.clauses);
            nest = Some(*statement);
        } else if !has_teams && !shares_no_temporary && !dice.chance(50) {
            private.clear();
        }
        if !private.is_empty() {
            inner.clauses.push(Clause::List("private", private.into_iter().map(Expr::Scalar).collect()));
        }

        let name = inner.name.trim().to_owned();
        let construct = |name: &str, clauses| match nest {
            Some(nest) => Directive::new(name, clauses).on(nest),
            None => Stmt::Region(Directive::new(name, clauses), self.body),
        };
        match self.is_split && !name.is_empty() {
            true => Stmt::Region(Directive::new("target", clauses), vec![construct(&name, inner.clauses)]),
            false => construct(format!("target {name}").trim(), [inner.clauses, clauses].concat()),
        }
    }
}

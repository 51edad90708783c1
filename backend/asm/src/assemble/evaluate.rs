//! The values of expressions: a number, plus one address and minus another.

use wavec_target::Feature;
use wavec_target::abi::RelocationKind;

use super::symbols::{Definition, Place, Symbols};
use crate::parse::expression::{Binary, Expression, Function, SymbolId, Unary};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub addend: i64,
    /// What `plus` has after its `@`.
    pub part: Option<RelocationKind>,
    pub uses_labels: bool,
}

/// Why an expression has no value.
#[derive(Clone, Debug)]
pub(super) enum Stop {
    /// For a symbol that a later line may define.
    Waits(SymbolId),
    Fails(String),
}

/// What is known of a symbol that is set to an expression.
#[derive(Clone, Debug)]
pub(super) enum Memo {
    None,
    InProgress,
    /// With its place, if it is an address in this file.
    Known(Value, Option<Place>),
    Stopped(Stop),
}

impl From<i64> for Value {
    fn from(addend: i64) -> Value {
        Value { addend, ..Value::default() }
    }
}

impl Value {
    pub fn number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    fn negated(self) -> Result<Value, Stop> {
        let (plus, minus, addend) = (self.minus, self.plus, self.addend.wrapping_neg());
        self.part.map_or(Ok(Value { plus, minus, addend, ..self }), |_| Err(no_arithmetic()))
    }
}

fn no_arithmetic() -> Stop {
    Stop::Fails(
        "an address can only have a number added, or an address of its own section subtracted"
            .into(),
    )
}

fn part_named(name: &str) -> Result<RelocationKind, Stop> {
    use RelocationKind::*;
    let written =
        [Abs32Lo, Abs32Hi, Abs64, Rel32Lo, Rel32Hi, Rel64, Gotpcrel, Gotpcrel32Lo, Gotpcrel32Hi];
    let spelling = |kind: &RelocationKind| kind.name().replace('_', "@");
    written.into_iter().find(|kind| spelling(kind) == name).ok_or_else(|| {
        let known: Vec<_> = written.iter().map(spelling).collect();
        Stop::Fails(format!("unknown relocation `@{name}`; choose from @{}", known.join(", @")))
    })
}

fn symbols_in(expression: &Expression, found: &mut Vec<SymbolId>) {
    match expression {
        Expression::Number(_) => {}
        Expression::Symbol(id, _) => found.push(*id),
        Expression::Unary(_, inner) => symbols_in(inner, found),
        Expression::Binary(_, sides) => sides.iter().for_each(|it| symbols_in(it, found)),
        Expression::Call(_, arguments) => arguments.iter().for_each(|it| symbols_in(it, found)),
    }
}

impl Symbols {
    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value, Stop> {
        let mut needed = Vec::new();
        symbols_in(expression, &mut needed);
        self.settle(needed);
        self.value(expression)
    }

    /// The value of an expression that must be a number by now.
    pub fn absolute(&mut self, expression: &Expression) -> Result<i64, String> {
        match self.evaluate(expression) {
            Ok(value) => value.number().ok_or_else(|| match value.plus.or(value.minus) {
                Some(id) if !self[id].is_defined() => self[id].undefined(),
                _ => "expected a number, not an address".into(),
            }),
            Err(Stop::Waits(id)) => {
                Err(format!("the value is needed here, but {} yet", self[id].undefined()))
            }
            Err(Stop::Fails(cause)) => Err(cause),
        }
    }

    /// Where a label is, or a symbol that is set to one and has been evaluated.
    pub fn place(&self, id: SymbolId) -> Option<Place> {
        match (&self[id].definition, &self[id].memo) {
            (Definition::Label(place), _) => Some(*place),
            (_, Memo::Known(_, place)) => *place,
            _ => None,
        }
    }

    fn is_stale(&self, id: SymbolId) -> bool {
        matches!(self[id].definition, Definition::Set(_))
            && match self[id].memo {
                Memo::None => true,
                Memo::Stopped(Stop::Waits(other)) => self.is_complete || self[other].is_defined(),
                _ => false,
            }
    }

    /// Brings the memos of these symbols up to date. Chains are as long as a call graph is deep, so it does not recurse.
    fn settle(&mut self, needed: Vec<SymbolId>) {
        let mut stack: Vec<_> = needed.into_iter().map(|id| (id, false)).collect();
        while let Some((id, is_ready)) = stack.pop() {
            let Definition::Set(expression) = &self[id].definition else { continue };
            if is_ready {
                self[id].memo = self.value(expression).map_or_else(Memo::Stopped, |value| {
                    let base = value.plus.filter(|_| value.minus.is_none() && value.part.is_none());
                    let moved = |it: Place| Place {
                        offset: it.offset.wrapping_add_signed(value.addend),
                        ..it
                    };
                    Memo::Known(value, base.and_then(|base| self.place(base)).map(moved))
                });
            } else if self.is_stale(id) {
                let mut others = Vec::new();
                symbols_in(expression, &mut others);
                self[id].memo = Memo::InProgress;
                stack.push((id, true));
                stack.extend(others.into_iter().map(|other| (other, false)));
            }
        }
    }

    fn value(&self, expression: &Expression) -> Result<Value, Stop> {
        let mut uses_labels = false;
        let mut number = |expression| {
            let value = self.value(expression)?;
            uses_labels |= value.uses_labels;
            value.number().ok_or_else(|| self.not_a_number(&value))
        };
        let addend = match expression {
            Expression::Number(value) => *value,
            Expression::Symbol(id, None) => return self.symbol_value(*id),
            Expression::Symbol(id, Some(part)) => return self.part_of(*id, part_named(part)?),
            Expression::Unary(Unary::Plus, inner) => return self.value(inner),
            Expression::Unary(Unary::Minus, inner) => return self.value(inner)?.negated(),
            Expression::Unary(operator, inner) => operator.apply(number(inner)?),
            Expression::Binary(Binary::Add, sides) => {
                return self.sum(self.value(&sides[0])?, self.value(&sides[1])?);
            }
            Expression::Binary(Binary::Subtract, sides) => {
                return self.sum(self.value(&sides[0])?, self.value(&sides[1])?.negated()?);
            }
            Expression::Binary(operator, sides) => operator
                .apply(number(&sides[0])?, number(&sides[1])?)
                .ok_or_else(divides_by_zero)?,
            Expression::Call(function, arguments) => {
                self.call(*function, &arguments.iter().map(number).collect::<Result<Vec<_>, _>>()?)?
            }
        };
        Ok(Value { uses_labels, ..addend.into() })
    }

    fn not_a_number(&self, value: &Value) -> Stop {
        let undefined =
            [value.plus, value.minus].into_iter().flatten().find(|&id| !self[id].is_defined());
        undefined.map_or_else(no_arithmetic, |id| Stop::Fails(self[id].undefined()))
    }

    fn symbol_value(&self, id: SymbolId) -> Result<Value, Stop> {
        let (entry, address) =
            (&self[id], Value { plus: Some(id), uses_labels: true, ..Value::default() });
        match (&entry.definition, &entry.memo) {
            (Definition::None, _) if !self.is_complete => Err(Stop::Waits(id)),
            (Definition::Set(_), Memo::Known(value, None)) => Ok(*value),
            (Definition::Set(_), Memo::Stopped(stop)) => Err(stop.clone()),
            (Definition::Set(_), Memo::InProgress | Memo::None) => {
                Err(Stop::Fails(format!("`{}` is defined in terms of itself", entry.name)))
            }
            _ => Ok(address),
        }
    }

    fn part_of(&self, id: SymbolId, part: RelocationKind) -> Result<Value, Stop> {
        let value = self.symbol_value(id)?;
        match (value.number(), part) {
            (Some(number), RelocationKind::Abs32Lo) => {
                Ok(Value { addend: (number as u32).into(), ..value })
            }
            (Some(number), RelocationKind::Abs32Hi) => {
                Ok(Value { addend: number >> u32::BITS, ..value })
            }
            (None, _) if value.minus.is_none() && value.part.is_none() => {
                Ok(Value { part: Some(part), ..value })
            }
            _ => Err(Stop::Fails(format!("`{}` has no address to take a part of", self[id].name))),
        }
    }

    fn sum(&self, a: Value, b: Value) -> Result<Value, Stop> {
        let (mut added, mut taken) = ([a.plus, b.plus], [a.minus, b.minus]);
        let (mut addend, part) = (a.addend.wrapping_add(b.addend), a.part.or(b.part));
        for (plus, minus) in [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().filter(|_| part.is_none())
        {
            let place = |id: Option<SymbolId>| self.place(id?);
            if let Some((to, from)) = place(added[plus]).zip(place(taken[minus]))
                && to.section == from.section
            {
                addend = addend.wrapping_add(to.offset.wrapping_sub(from.offset) as i64);
                (added[plus], taken[minus]) = (None, None);
            }
        }
        let only = |pair: [Option<SymbolId>; 2]| match pair {
            [Some(_), Some(_)] => {
                Err(self.not_a_number(&Value { plus: pair[0], minus: pair[1], ..a }))
            }
            [first, second] => Ok(first.or(second)),
        };
        let uses_labels = a.uses_labels || b.uses_labels;
        Ok(Value { plus: only(added)?, minus: only(taken)?, addend, part, uses_labels })
    }

    fn call(&self, function: Function, arguments: &[i64]) -> Result<i64, Stop> {
        let count = |index: usize| arguments[index].clamp(0, i32::MAX.into()) as u32;
        let target = &self.target;
        Ok(match function {
            Function::Max => arguments.iter().copied().max().unwrap_or(0),
            Function::Or => arguments.iter().fold(0, |all, it| all | it),
            Function::AlignTo => {
                let aligned = (arguments[0] as u64).checked_next_multiple_of(arguments[1] as u64);
                aligned.ok_or_else(|| Stop::Fails("`alignto` has no such multiple".into()))? as i64
            }
            Function::ExtraSgprs => {
                let target = target.with_feature(Feature::Xnack, arguments[2] != 0);
                target.extra_sgprs(arguments[0] != 0, arguments[1] != 0).into()
            }
            Function::TotalVgprs => target.all_vgprs(count(1), count(0)).into(),
            // The first four restate what the target says.
            Function::Occupancy => {
                target.waves_for_registers(count(5), count(6)).min(count(4)).into()
            }
        })
    }
}

fn divides_by_zero() -> Stop {
    Stop::Fails("the expression divides by zero".into())
}

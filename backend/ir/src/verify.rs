//! The verifier: types, the shape of blocks, phis against predecessors, and dominance.
//!
//! It costs one walk over the instructions and one dominator tree a function.

use crate::{Block, Body, Cfg, Dominators, Error, FunctionId, IdMap, Module, Op, Signature, Type};
use crate::{Value, typing};

/// Checks every function of a module.
pub fn verify(module: &Module) -> Result<(), Error> {
    module.functions.ids().try_for_each(|id| match &module.functions[id].body {
        Some(body) => verify_body(module, id, body),
        None => Ok(()),
    })
}

/// Checks `body` as that of `function`, whether or not the module holds it.
pub fn verify_body(module: &Module, function: FunctionId, body: &Body) -> Result<(), Error> {
    let function = &module.functions[function];
    let signature = &function.signature;
    let params = body.params.iter().map(|&param| body[param].ty);
    if !params.eq(signature.params.iter().map(|param| param.ty)) {
        return Err(Error::at(function.symbol.line, "the parameters do not match the signature"));
    }
    if signature.convention.ends_with("kernel") && signature.result.ty != Type::VOID {
        return Err(Error::at(function.symbol.line, "a kernel cannot return a value"));
    }
    verify_structure(body)?;
    for &inst in body.blocks.iter().flat_map(|block| &block.insts) {
        let args = body.args(inst);
        let calls = |callee: Option<&Signature>, args: &[Value]| {
            let matches = callee.is_some_and(|callee| {
                let (wanted, given) = (callee.params.len(), args.len());
                callee.result.ty == body[inst].ty
                    && (given == wanted || given > wanted && callee.variadic)
                    && callee.params.iter().zip(args).all(|(param, &arg)| param.ty == body[arg].ty)
            });
            if matches { Ok(()) } else { Err("must match its callee's signature") }
        };
        let checked = typing::check(body, &module.types, inst).and_then(|()| match body[inst].op {
            Op::Call(id) => calls(module.functions.get(id.index()).map(|f| &f.signature), args),
            Op::CallIndirect(index) => calls(body.signatures.get(index as usize), &args[1..]),
            Op::Return => match *args {
                [] if signature.result.ty == Type::VOID => Ok(()),
                [result] if signature.result.ty == body[result].ty => Ok(()),
                _ => Err("must match the function's result"),
            },
            Op::Switch if has_repeated_case(body, &args[1..]) => Err("cannot repeat a case"),
            _ => Ok(()),
        });
        if let Err(rule) = checked {
            return Err(Error::at(
                body[inst].line,
                typing::describe(body, &module.types, inst, rule),
            ));
        }
    }
    Ok(())
}

fn has_repeated_case(body: &Body, cases: &[Value]) -> bool {
    let bits = |&case: &Value| {
        let limbs = body.args(case).iter().map(|&limb| body.as_constant(limb));
        (body.as_constant(case), limbs.collect::<Vec<_>>())
    };
    let mut cases: Vec<_> = cases.iter().map(bits).collect();
    cases.sort_unstable();
    cases.windows(2).any(|pair| pair[0] == pair[1])
}

/// Checks all but types, so it also suits a body whose operations have been made legal.
pub fn verify_structure(body: &Body) -> Result<(), Error> {
    let places = check_blocks(body)?;
    check_phis(body)?;
    let cfg = Cfg::new(body);
    let dominators = Dominators::new(&cfg);
    for block in body.blocks.ids() {
        for (index, &inst) in body.blocks[block].insts.iter().enumerate() {
            let is_phi = body[inst].op.is_phi();
            for (position, &arg) in body.args(inst).iter().enumerate() {
                let (user, before) = match is_phi {
                    true => (body.incoming_blocks(inst)[position], u32::MAX),
                    false => (block, index as u32),
                };
                let reaches = match places.get(arg.index()) {
                    None => return Err(Error::at(body[inst].line, "an operand does not exist")),
                    Some(&(Block::NONE, _)) if body[arg].op.is_floating() => true,
                    Some(&(Block::NONE, _)) => {
                        return Err(Error::at(body[inst].line, "an operand is in no block"));
                    }
                    _ if !cfg.is_reachable(user) => true,
                    Some(&(home, at)) if home == user => at < before,
                    Some(&(home, _)) => cfg.is_reachable(home) && dominators.dominates(home, user),
                };
                if !reaches {
                    let line = body[arg].line;
                    let cause = format!(
                        "the value of line {line} is not defined on every path to this use"
                    );
                    return Err(Error::at(body[inst].line, cause));
                }
            }
        }
    }
    Ok(())
}

/// Checks the order within each block and its successors. Gives each instruction's place.
fn check_blocks(body: &Body) -> Result<IdMap<Value, (Block, u32)>, Error> {
    if body.blocks.is_empty() || body.blocks.iter().any(|block| block.insts.is_empty()) {
        return Err(Error::at(0, "a body needs a block, and a block needs a terminator"));
    }
    let mut places = IdMap::filled(body.values.len(), (Block::NONE, 0));
    for block in body.blocks.ids() {
        let (insts, successors) = (&body.blocks[block].insts, &body.blocks[block].successors);
        let mut among_phis = true;
        for (index, &inst) in insts.iter().enumerate() {
            let op = body[inst].op;
            let fault =
                if std::mem::replace(&mut places[inst], (block, index as u32)).0 != Block::NONE {
                    "this instruction is listed twice"
                } else if op.is_phi() && !among_phis {
                    "a phi must come before the other instructions of its block"
                } else if op.is_terminator() != (index + 1 == insts.len()) {
                    "a block must have one terminator, at its end"
                } else {
                    among_phis = op.is_phi();
                    continue;
                };
            return Err(Error::at(body[inst].line, fault));
        }
        let terminator = body.terminator(block);
        let wanted = match body[terminator].op {
            Op::Jump => 1,
            Op::Branch => 2,
            Op::Switch => body.args(terminator).len(),
            _ => 0,
        };
        let line = body[terminator].line;
        if successors.len() != wanted || successors.iter().any(|to| to.index() >= body.blocks.len())
        {
            return Err(Error::at(line, "the block's successors do not suit its terminator"));
        }
        if successors.contains(&Body::ENTRY) {
            return Err(Error::at(line, "nothing may branch to the entry block"));
        }
    }
    Ok(places)
}

/// Checks that each phi lists each predecessor of its block once, reachable or not.
fn check_phis(body: &Body) -> Result<(), Error> {
    let mut edges = Vec::new();
    for from in body.blocks.ids() {
        let with_phis = |to: &&Block| body[body.blocks[**to].insts[0]].op.is_phi();
        edges.extend(body.blocks[from].successors.iter().filter(with_phis).map(|&to| (to, from)));
    }
    edges.sort_unstable();
    edges.dedup();
    // The last phi that listed each block.
    let mut listed_by = IdMap::filled(body.blocks.len(), Value::NONE);
    let mut edges = &edges[..];
    for block in body.blocks.ids() {
        let predecessors;
        (predecessors, edges) = edges.split_at(edges.iter().take_while(|e| e.0 == block).count());
        for &phi in body.phis(block) {
            let incoming = body.incoming_blocks(phi);
            for from in incoming {
                if let Some(listed) = listed_by.get_mut(from.index()) {
                    *listed = phi;
                }
            }
            let cause = match predecessors.iter().find(|edge| listed_by[edge.1] != phi) {
                Some(&(_, from)) => {
                    let line = body[body.terminator(from)].line;
                    format!("this phi has no value for the branch of line {line}")
                }
                None if incoming.len() == predecessors.len() => continue,
                None => "this phi lists a block that does not branch here".into(),
            };
            return Err(Error::at(body[phi].line, cause));
        }
    }
    Ok(())
}

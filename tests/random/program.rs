//! A random kernel, in a form from which any part can be taken away.
//!
//! A function has variables, which always have a value and become phis. A statement is just a seed, from which
//! [`crate::statement`] writes its instructions. Any block may branch to any other, and fuel bounds the loops.

use crate::statement::Writer;
use crate::types::Ty;
use fastrand::Rng;
use std::fmt::Write;

/// More than one wave, and the last is not full.
pub const ITEMS: usize = 70;
/// Each work-item's own bytes in each address space.
pub const SLICE: usize = 64;
const MOST_VARIABLES: usize = 48;
const RESULT: usize = 32;
/// Each work-item's bytes of the output: its slice, and then its variables.
pub const STRIDE: usize = SLICE + RESULT * MOST_VARIABLES;

#[derive(Clone, Copy)]
pub struct Variable {
    pub ty: Ty,
    /// It is computed only from others of its kind.
    pub is_uniform: bool,
    pub is_stored: bool,
}

#[derive(Clone)]
pub struct Block {
    pub statements: Vec<u64>,
    /// None to return, two for a branch, and more for a switch. The first leads forwards.
    pub successors: Vec<usize>,
    pub condition: u64,
}

#[derive(Clone)]
pub struct Function {
    pub variables: Vec<Variable>,
    pub blocks: Vec<Block>,
    pub is_inlined: bool,
    pub branches_uniformly: bool,
}

#[derive(Clone)]
pub struct Program {
    /// The kernel is first. Each may call those after it.
    pub functions: Vec<Function>,
    /// What all but the kernel take, and give the first of.
    pub parameters: Vec<Ty>,
    pub budget: String,
    pub has_flat_pointers: bool,
    /// The last dword of a plain buffer's descriptor.
    pub descriptor_flags: u32,
}

impl Function {
    fn random(random: &mut Rng, palette: &[Ty], size: usize) -> Function {
        let variable = |_| Variable {
            ty: palette[random.usize(..palette.len())],
            is_uniform: random.u8(..3) == 0,
            is_stored: true,
        };
        let variables = (0..(2 + size).min(MOST_VARIABLES)).map(variable).collect();
        let count = 1 + random.usize(..10);
        let block = |at: usize| {
            let exits = if at + 1 == count || random.u8(..16) == 0 {
                0
            } else {
                [1, 2, 2, 2, 2, 4][random.usize(..6)]
            };
            let successor = |nth| match nth {
                0 => (at + 1 + random.usize(..2)).min(count - 1),
                _ => random.usize(1..count),
            };
            let successors = (0..exits).map(successor).collect();
            Block {
                successors,
                statements: (0..random.usize(..7)).map(|_| random.u64(..)).collect(),
                condition: random.u64(..),
            }
        };
        let blocks = (0..count).map(block).collect();
        Function {
            variables,
            blocks,
            is_inlined: random.u8(..3) == 0,
            branches_uniformly: random.u8(..5) == 0,
        }
    }
}

impl Program {
    pub fn random(random: &mut Rng, processor: &str) -> Program {
        let palette: Vec<_> = (0..random.usize(1..5)).map(|_| Ty::random(random)).collect();
        let callees = [0, 0, 0, 1, 2, 3][random.usize(..6)];
        let size =
            if random.u8(..6) == 0 { random.usize(..MOST_VARIABLES) } else { random.usize(..10) };
        let functions = (0..=callees)
            .map(|at| Function::random(random, &palette, if at == 0 { size } else { size / 3 }))
            .collect();
        let parameters =
            (0..random.usize(1..5)).map(|_| palette[random.usize(..palette.len())]).collect();
        let budget = match random.u8(..6) {
            0 => format!(r#""amdgpu-num-vgpr"="{}""#, random.u32(24..64)),
            1 => format!(r#""amdgpu-num-sgpr"="{}""#, random.u32(40..64)),
            2 => r#""amdgpu-waves-per-eu"="8""#.into(),
            _ => String::new(),
        };
        let descriptor_flags = match (processor.len(), &processor[..5]) {
            (6, _) => 0x0002_7000,
            (_, "gfx10") => 0x3101_6000,
            _ => 0x3101_4000,
        };
        Program {
            functions,
            parameters,
            budget,
            has_flat_pointers: !processor.starts_with("gfx6"),
            descriptor_flags,
        }
    }

    pub fn text(&self) -> String {
        let mut text = format!(
            "@lds = internal addrspace(3) global [{} x i8] poison, align 16\n",
            ITEMS * SLICE
        );
        (0..self.functions.len()).for_each(|index| self.write_function(index, &mut text));
        text
    }

    fn write_function(&self, index: usize, text: &mut String) {
        let function = &self.functions[index];
        let mut writer = Writer::new(self, index);
        let mut values = self.start(index, &mut writer, text);
        let prologue = std::mem::take(&mut writer.text);

        let (mut reached, mut work) = (vec![false; function.blocks.len()], vec![0]);
        let mut predecessors = vec![Vec::new(); function.blocks.len()];
        while let Some(at) = work.pop() {
            if !std::mem::replace(&mut reached[at], true) {
                work.extend(&function.blocks[at].successors);
                function.blocks[at].successors.iter().for_each(|&to| predecessors[to].push(at));
            }
        }
        let has_phis = |at: usize| {
            !matches!(predecessors[at][..], [] if at == 0)
                && !matches!(predecessors[at][..], [only] if only < at)
        };
        let types = || function.variables.iter().map(|it| it.ty).chain([Ty::int(32)]);
        let mut ends: Vec<(Vec<String>, String)> = Vec::new();
        for (at, block) in function.blocks.iter().enumerate() {
            writer.values = match at {
                _ if !reached[at] => Vec::new(),
                0 => std::mem::take(&mut values),
                _ if has_phis(at) => {
                    (0..types().count()).map(|nth| format!("%b{at}.{nth}")).collect()
                }
                _ => ends[predecessors[at][0]].0.clone(),
            };
            if reached[at] {
                block.statements.iter().for_each(|&seed| writer.statement(seed));
                self.exit(index, at, &mut writer);
            }
            ends.push((writer.values.clone(), std::mem::take(&mut writer.text)));
        }
        for at in (0..ends.len()).filter(|&at| reached[at]) {
            _ = write!(text, "b{at}:\n{}", if at == 0 { &prologue } else { "" });
            for (nth, ty) in types().enumerate().filter(|_| has_phis(at)) {
                let incoming: Vec<_> = predecessors[at]
                    .iter()
                    .map(|&from| format!("[ {}, %b{from} ]", ends[from].0[nth]))
                    .collect();
                _ = writeln!(text, "  %b{at}.{nth} = phi {ty} {}", incoming.join(", "));
            }
            text.push_str(&ends[at].1);
        }
        text.push_str("}\n");
    }

    /// Writes the header, and gives the first value of each variable and of the fuel.
    fn start(&self, index: usize, writer: &mut Writer, text: &mut String) -> Vec<String> {
        let function = &self.functions[index];
        if index == 0 {
            let size = format!(r#""amdgpu-flat-work-group-size"="1,128" {}"#, self.budget);
            _ = writeln!(
                text,
                "define amdgpu_kernel void @f0(ptr addrspace(1) %out, ptr addrspace(4) %in) {size} {{"
            );
            _ = write!(
                writer.text,
                "  %private = alloca [{SLICE} x i8], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = mul i32 %id, {STRIDE}
  %global = getelementptr inbounds i8, ptr addrspace(1) %out, i32 %row
  %slice = mul i32 %id, {SLICE}
  %local = getelementptr inbounds i8, ptr addrspace(3) @lds, i32 %slice
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %private, ptr addrspace(1) align 16 %global, i32 {SLICE}, i1 false)
  call void @llvm.memcpy.p3.p4.i32(ptr addrspace(3) align 16 %local, ptr addrspace(4) align 16 %in, i32 {SLICE}, i1 false)
"
            );
        } else {
            let own: String = self
                .parameters
                .iter()
                .enumerate()
                .map(|(nth, ty)| format!(", {ty} %p{nth}"))
                .collect();
            let inlining = if function.is_inlined { "alwaysinline" } else { "noinline" };
            _ = writeln!(
                text,
                "define internal {} @f{index}({}{own}) {inlining} {{",
                self.parameters[0],
                Writer::POINTERS
            );
        }
        let first = |(nth, variable): (usize, &Variable)| match self
            .parameters
            .get(nth)
            .filter(|_| index > 0 && !variable.is_uniform)
        {
            Some(&ty) => writer.convert(format!("%p{nth}"), ty, variable.ty),
            None => writer.input(nth, variable),
        };
        let mut values: Vec<_> = function.variables.iter().enumerate().map(first).collect();
        values.push(if index == 0 { "6" } else { "2" }.into());
        values
    }

    fn exit(&self, index: usize, at: usize, writer: &mut Writer) {
        let function = &self.functions[index];
        let Block { successors, condition, .. } = &function.blocks[at];
        writer.start(*condition, function.branches_uniformly || condition % 3 == 0);
        let line = match successors[..] {
            [] if index > 0 => {
                format!("ret {} {}", self.parameters[0], writer.operand(self.parameters[0]))
            }
            [] => {
                let stored = function.variables.iter().enumerate().filter(|it| it.1.is_stored);
                stored.for_each(|(nth, variable)| {
                    writer.result(nth, variable.ty, SLICE + RESULT * nth)
                });
                "ret void".into()
            }
            [only] => format!("br label %b{only}"),
            [forwards, other] => {
                let wish = writer.condition(1);
                format!(
                    "br i1 {}, label %b{other}, label %b{forwards}",
                    writer.spend_fuel(wish, other <= at)
                )
            }
            [forwards, ref cases @ ..] => {
                let (number, may) =
                    (writer.operand(Ty::int(32)), writer.spend_fuel("true".into(), true));
                let number = writer.emit(format!("and i32 {number}, 3"));
                let number = writer.emit(format!("select i1 {may}, i32 {number}, i32 9"));
                let cases: String = cases
                    .iter()
                    .enumerate()
                    .map(|(nth, to)| format!(" i32 {nth}, label %b{to}"))
                    .collect();
                format!("switch i32 {number}, label %b{forwards} [{cases} ]")
            }
        };
        _ = writeln!(writer.text, "  {line}");
    }

    /// Each program that is one step simpler.
    pub fn simpler(&self) -> Vec<Program> {
        let mut all = Vec::new();
        let mut try_with = |change: &dyn Fn(&mut Program) -> bool| {
            let mut program = self.clone();
            all.extend(change(&mut program).then_some(program));
        };
        try_with(&|it| !std::mem::take(&mut it.budget).is_empty());
        for (index, function) in self.functions.iter().enumerate() {
            for (at, block) in function.blocks.iter().enumerate() {
                let mut on_block = |change: &dyn Fn(&mut Block) -> bool| {
                    try_with(&|it| change(&mut it.functions[index].blocks[at]))
                };
                on_block(&|it| !std::mem::take(&mut it.successors).is_empty());
                on_block(&|it| it.successors.len() > 1 && it.successors.pop().is_some());
                on_block(&|it| std::mem::take(&mut it.statements).len() > 1);
                (0..block.statements.len())
                    .for_each(|nth| on_block(&|it| (it.statements.remove(nth), true).1));
            }
            for nth in (0..function.variables.len()).filter(|_| index == 0) {
                try_with(&|it| std::mem::take(&mut it.functions[0].variables[nth].is_stored));
            }
        }
        all
    }
}

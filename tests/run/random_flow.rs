//! Seeded random control flow, irreducible included, against an interpreter of the same graph.
//!
//! Every block updates a divergent number, a uniform number and a condition, or passes them on.
//! Only a block's first successor may be an earlier one, and it is taken only while fuel lasts.

use fastrand::Rng;
use wavec_tests::Items;

const FUEL: u32 = 24;

#[derive(Clone, Copy)]
struct State {
    divergent: u32,
    uniform: u32,
    flag: bool,
    steps: u32,
    cell: u32,
}

struct Block {
    /// Which of the block's possible updates it makes, a bit each.
    updates: u8,
    /// What its branch tests: the divergent number, the uniform one, or the condition.
    tested: usize,
    salt: u32,
    successors: Vec<usize>,
}

const DIVERGENT: u8 = 1;
const UNIFORM: u8 = 2;
const FLAG: u8 = 4;
const STORE: u8 = 8;
const CALL: u8 = 16;

impl Block {
    fn random(index: usize, count: usize, rng: &mut Rng) -> Self {
        let later = |rng: &mut Rng| rng.usize(index + 1..=count.min(index + 4));
        let first = if rng.u32(..3) == 0 { rng.usize(..=index) } else { later(rng) };
        let more = [0, 1, 1, 1, 3][rng.usize(..5)].max(usize::from(first <= index));
        let successors = [first].into_iter().chain((0..more).map(|_| later(rng))).collect();
        let updates = rng.u8(..CALL) | if rng.u32(..12) == 0 { CALL } else { 0 };
        Self { updates, tested: rng.usize(..3), salt: rng.u32(..), successors }
    }

    /// Updates the state, and gives the next block.
    fn run(&self, index: usize, state: &mut State) -> usize {
        let does = |update| self.updates & update != 0;
        if does(UNIFORM) {
            state.uniform = state.uniform.wrapping_mul(29).wrapping_add(self.salt);
        }
        if does(DIVERGENT) {
            let other = if state.flag { state.uniform } else { self.salt };
            state.divergent = state.divergent.wrapping_mul(31).wrapping_add(other);
        }
        if does(CALL) {
            state.divergent = state.divergent.rotate_left(5);
        }
        if does(FLAG) {
            state.flag ^= [state.divergent, state.uniform][self.salt as usize % 2] & 0x100 != 0;
        }
        if does(STORE) {
            state.cell = state.cell.wrapping_mul(3).wrapping_add(state.uniform);
        }
        let tested = [state.divergent >> 9, state.uniform >> 9, state.flag.into()][self.tested];
        let mut choice = tested as usize % self.successors.len();
        if self.successors[0] <= index {
            state.steps += 1;
            choice = if state.steps < FUEL { choice } else { 1 };
        }
        self.successors[choice]
    }

    /// The instructions after the phis. They take `%d.N` and the like, and leave `%d.N.out`.
    fn text(&self, n: usize) -> String {
        let (salt, loops) = (self.salt, self.successors[0] <= n);
        let either = |update: u8, new: String, same: String| {
            if self.updates & update != 0 { new } else { same }
        };
        let flagged = ["%d", "%u"][salt as usize % 2];
        let tested = match self.tested {
            2 => format!("zext i1 %f.{n}.out to i32"),
            number => format!("lshr i32 {}.{n}.out, 9", ["%d", "%u"][number]),
        };
        let last = self.successors.len() - 1;
        let label = |index: usize| format!("label %b{}", self.successors[index]);
        let terminator = match last {
            0 => format!("br {}", label(0)),
            1 => format!(
                "%first.{n} = icmp eq i32 %choice.{n}, 0\nbr i1 %first.{n}, {}, {}",
                label(0),
                label(1)
            ),
            _ => {
                let cases: Vec<_> =
                    (0..last).map(|case| format!("i32 {case}, {}", label(case))).collect();
                format!("switch i32 %choice.{n}, {} [ {} ]", label(last), cases.join(" "))
            }
        };
        // A `bitcast` to the same type only gives a value another name.
        [
            format!("%u.{n}.scaled = mul i32 %u.{n}, 29"),
            format!("%u.{n}.out = {}", either(UNIFORM, format!("add i32 %u.{n}.scaled, {salt}"), format!("bitcast i32 %u.{n} to i32"))),
            format!("%d.{n}.scaled = mul i32 %d.{n}, 31\n%other.{n} = select i1 %f.{n}, i32 %u.{n}.out, i32 {salt}"),
            format!("%d.{n}.new = {}", either(DIVERGENT, format!("add i32 %d.{n}.scaled, %other.{n}"), format!("bitcast i32 %d.{n} to i32"))),
            format!("%d.{n}.out = {}", either(CALL, format!("call i32 @rotate(i32 %d.{n}.new)"), format!("bitcast i32 %d.{n}.new to i32"))),
            format!("%bit.{n} = and i32 {flagged}.{n}.out, 256\n%set.{n} = icmp ne i32 %bit.{n}, 0"),
            format!("%f.{n}.out = {}", either(FLAG, format!("xor i1 %f.{n}, %set.{n}"), format!("bitcast i1 %f.{n} to i1"))),
            either(
                STORE,
                format!(
                    "%old.{n} = load i32, ptr addrspace(1) %cell\n%thrice.{n} = mul i32 %old.{n}, 3
                     %new.{n} = add i32 %thrice.{n}, %u.{n}.out\nstore i32 %new.{n}, ptr addrspace(1) %cell"
                ),
                String::new(),
            ),
            format!("%tested.{n} = {tested}\n%wish.{n} = and i32 %tested.{n}, {last}"),
            match loops {
                true => format!(
                    "%s.{n}.out = add i32 %s.{n}, 1\n%fuelled.{n} = icmp ult i32 %s.{n}.out, {FUEL}
                     %choice.{n} = select i1 %fuelled.{n}, i32 %wish.{n}, i32 1"
                ),
                false => format!("%s.{n}.out = bitcast i32 %s.{n} to i32\n%choice.{n} = bitcast i32 %wish.{n} to i32"),
            },
            terminator,
        ]
        .join("\n")
    }
}

fn check_graph(seed: u64, count: usize) {
    let mut rng = Rng::with_seed(seed);
    let blocks: Vec<_> = (0..count).map(|index| Block::random(index, count, &mut rng)).collect();
    let mut text =
        "%cell = getelementptr i32, ptr addrspace(1) %memory, i32 %id\nbr label %b0\n".to_string();
    for n in 0..=count {
        text += &format!("b{n}:\n");
        for (name, ty, start) in
            [("d", "i32", "%x"), ("u", "i32", "%n"), ("f", "i1", "false"), ("s", "i32", "0")]
        {
            let edges = blocks.iter().enumerate().flat_map(|(from, block)| {
                let here = block.successors.iter().filter(|&&to| to == n);
                here.map(move |_| format!("[ %{name}.{from}.out, %b{from} ]"))
            });
            let entries: Vec<_> =
                edges.chain((n == 0).then(|| format!("[ {start}, %entry ]"))).collect();
            text += &match entries.is_empty() {
                true => format!("%{name}.{n} = freeze {ty} poison\n"),
                false => format!("%{name}.{n} = phi {ty} {}\n", entries.join(", ")),
            };
        }
        text.extend(blocks.get(n).map(|block| block.text(n) + "\n"));
    }
    text += &format!(
        "%stored = load i32, ptr addrspace(1) %cell
         %numbers = xor i32 %d.{count}, %u.{count}
         %all = add i32 %numbers, %stored
         %flag = zext i1 %f.{count} to i32
         %r = xor i32 %all, %flag"
    );
    let rotate = "define internal i32 @rotate(i32 %v) noinline {
                    %r = call i32 @llvm.fshl.i32(i32 %v, i32 %v, i32 5)
                    ret i32 %r
                  }";
    Items::with(rotate, &text).gives(|_, x| {
        let mut state = State { divergent: x, uniform: Items::N, flag: false, steps: 0, cell: 0 };
        let mut at = 0;
        while let Some(block) = blocks.get(at) {
            at = block.run(at, &mut state);
        }
        (state.divergent ^ state.uniform).wrapping_add(state.cell) ^ u32::from(state.flag)
    });
}

#[test]
fn every_lane_follows_its_own_path_through_small_graphs() {
    (0..150).for_each(|seed| check_graph(seed, 2 + seed as usize % 7));
}

#[test]
fn every_lane_follows_its_own_path_through_large_graphs() {
    (1000..1030).for_each(|seed| check_graph(seed, 10 + seed as usize % 30));
}

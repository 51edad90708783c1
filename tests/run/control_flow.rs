//! Branches, loops and switches on which the lanes of a wave disagree.

use crate::lines;
use wavec_tests::{Arg, Items, Launch, Program};

const N: u32 = Items::N;

#[test]
fn nested_branches_mix_uniform_and_divergent_conditions() {
    Items::new(
        "%odd = trunc i32 %x to i1
         br i1 %odd, label %left, label %right
       left:
         %first = icmp eq i32 %group, 0
         br i1 %first, label %deep, label %join
       deep:
         %quotient = udiv i32 %x, %n
         br label %join
       right:
         %small = icmp ult i32 %local, 33
         br i1 %small, label %load, label %join
       load:
         %loaded = load volatile i32, ptr addrspace(1) %in
         br label %join
       join:
         %r = phi i32 [ 1, %left ], [ %quotient, %deep ], [ %n, %right ], [ %loaded, %load ]",
    )
    .gives(|id, x| match x & 1 {
        1 if id < Items::GROUP => x / N,
        1 => 1,
        _ if id % Items::GROUP < 33 => Items::input(0),
        _ => N,
    });
}

#[test]
fn a_branch_that_no_lane_takes_has_no_effect() {
    Items::new(
        "%never = icmp ugt i32 %id, 1000
         br i1 %never, label %wild, label %join
       wild:
         %far = getelementptr i32, ptr addrspace(1) %in, i64 100000000
         %constant = addrspacecast ptr addrspace(1) %far to ptr addrspace(4)
         %loaded = load i32, ptr addrspace(4) %constant
         br label %spin
       spin:
         %again = icmp eq i32 %n, 7
         store volatile i32 %loaded, ptr addrspace(1) %far
         br i1 %again, label %spin, label %join
       join:
         %r = phi i32 [ %x, %entry ], [ %loaded, %spin ]",
    )
    .gives(|_, x| x);
}

#[test]
fn a_uniform_counter_leaves_a_loop_as_each_lane_last_saw_it() {
    Items::new(
        "%limit = and i32 %x, 15
         br label %loop
       loop:
         %i = phi i32 [ 0, %entry ], [ %next, %loop ]
         %at = getelementptr i32, ptr addrspace(1) %in, i32 %i
         %next = add i32 %i, 1
         %more = icmp ult i32 %i, %limit
         br i1 %more, label %loop, label %done
       done:
         %loaded = load i32, ptr addrspace(1) %at
         %scaled = mul i32 %next, %n
         %r = xor i32 %loaded, %scaled",
    )
    .gives(|_, x| Items::input(x % 16) ^ ((x % 16 + 1) * N));
}

#[test]
fn conditions_leave_a_loop_as_each_lane_last_saw_them() {
    Items::new(
        "%limit = and i32 %x, 15
         br label %loop
       loop:
         %i = phi i32 [ 0, %entry ], [ %next, %loop ]
         %toggle = phi i1 [ false, %entry ], [ %toggled, %loop ]
         %toggled = xor i1 %toggle, true
         %uniform = icmp ult i32 %i, %n
         %shifted = lshr i32 %id, %i
         %divergent = trunc i32 %shifted to i1
         %next = add i32 %i, 1
         %more = icmp ult i32 %i, %limit
         br i1 %more, label %loop, label %done
       done:
         %a = zext i1 %toggle to i32
         %b = select i1 %uniform, i32 2, i32 0
         %ab = or i32 %a, %b
         br i1 %divergent, label %mark, label %join
       mark:
         %abc = or i32 %ab, 4
         br label %join
       join:
         %r = phi i32 [ %ab, %done ], [ %abc, %mark ]",
    )
    .gives(|id, x| x & 1 | u32::from(x % 16 < N) << 1 | (id >> (x % 16) & 1) << 2);
}

#[test]
fn phis_that_feed_each_other_change_at_once() {
    Items::new(
        "%limit = urem i32 %x, 11
         br label %loop
       loop:
         %a = phi i32 [ %id, %entry ], [ %b, %loop ]
         %b = phi i32 [ %n, %entry ], [ %c, %loop ]
         %c = phi i32 [ 1000, %entry ], [ %a, %loop ]
         %p = phi i32 [ %n, %entry ], [ %q, %loop ]
         %q = phi i32 [ 1, %entry ], [ %p, %loop ]
         %i = phi i32 [ 0, %entry ], [ %next, %loop ]
         %next = add i32 %i, 1
         %more = icmp ult i32 %i, %limit
         br i1 %more, label %loop, label %done
       done:
         %high = shl i32 %p, 16
         %r = or i32 %high, %a",
    )
    .gives(|id, x| [N, 1][x as usize % 11 % 2] << 16 | [id, N, 1000][x as usize % 11 % 3]);
}

#[test]
fn an_inner_loop_breaks_and_continues_the_outer_one() {
    Items::new(
        "br label %outer
       outer:
         %i = phi i32 [ 0, %entry ], [ %i.next, %continue ], [ %i.next, %latch ]
         %sum = phi i32 [ 0, %entry ], [ %added, %continue ], [ %doubled, %latch ]
         %i.next = add i32 %i, 1
         %in.range = icmp ult i32 %i, %n
         br i1 %in.range, label %inner, label %done
       inner:
         %j = phi i32 [ 0, %outer ], [ %j.next, %step ]
         %partial = phi i32 [ %sum, %outer ], [ %added, %step ]
         %mixed = mul i32 %partial, 33
         %added = add i32 %mixed, %x
         %digit = urem i32 %added, 13
         %stop = icmp eq i32 %digit, 0
         br i1 %stop, label %done, label %continue
       continue:
         %skip = icmp eq i32 %digit, 1
         br i1 %skip, label %outer, label %step
       step:
         %j.next = add i32 %j, 1
         %more = icmp ult i32 %j, %i
         br i1 %more, label %inner, label %latch
       latch:
         %doubled = shl i32 %added, 1
         br label %outer
       done:
         %r = phi i32 [ %sum, %outer ], [ %j, %inner ]",
    )
    .gives(|_, x| {
        let mut sum = 0u32;
        'outer: for i in 0..N {
            for j in 0..=i {
                sum = sum.wrapping_mul(33).wrapping_add(x);
                match sum % 13 {
                    0 => return j,
                    1 => continue 'outer,
                    _ => {}
                }
            }
            sum <<= 1;
        }
        sum
    });
}

#[test]
fn a_loop_is_entered_at_two_places() {
    for source in ["%x", "%group"] {
        Items::new(&format!(
            "%odd = trunc i32 {source} to i1
             br i1 %odd, label %triple, label %bump
           triple:
             %a = phi i32 [ %id, %entry ], [ %bumped, %bump ]
             %tripled = mul i32 %a, 3
             %a.more = icmp ult i32 %tripled, 5000
             br i1 %a.more, label %bump, label %done
           bump:
             %b = phi i32 [ %id, %entry ], [ %tripled, %triple ]
             %bumped = add i32 %b, %n
             %b.more = icmp ult i32 %bumped, 3000
             br i1 %b.more, label %triple, label %done
           done:
             %r = phi i32 [ %tripled, %triple ], [ %bumped, %bump ]"
        ))
        .gives(|id, x| {
            let (mut value, mut triples) =
                (id, if source == "%x" { x } else { id / Items::GROUP } & 1 == 1);
            loop {
                value = if triples { value * 3 } else { value + N };
                if value >= if triples { 5000 } else { 3000 } {
                    return value;
                }
                triples = !triples;
            }
        });
    }
}

#[test]
fn a_switch_finds_dense_sparse_and_shared_cases() {
    let cases: [i64; 9] = [0, 1, 2, 3, 7, 12, -1, -5, -16];
    for (ty, source) in [("i8", "%x"), ("i32", "%x"), ("i32", "%n"), ("i64", "%x"), ("i64", "%n")] {
        let table =
            lines(9, |index| format!("{ty} {}, label %case{}", cases[index as usize], index % 6));
        let blocks = lines(6, |index| {
            let next = if index == 2 { "case3" } else { "done" };
            format!(
                "case{index}:\nstore volatile i32 {index}, ptr addrspace(1) %cell\nbr label %{next}"
            )
        });
        Items::new(&format!(
            "%cell = getelementptr i32, ptr addrspace(1) %memory, i32 %id
             store i32 99, ptr addrspace(1) %cell
             %small = trunc i32 {source} to i5
             %value = sext i5 %small to {ty}
             switch {ty} %value, label %done [ {table} ]
             {blocks}
           done:
             %r = load i32, ptr addrspace(1) %cell"
        ))
        .gives(|_, x| {
            let value: i64 = ((if source == "%n" { N } else { x } << 27) as i32 >> 27).into();
            cases
                .iter()
                .position(|&case| case == value)
                .map_or(99, |index| [0, 1, 3, 3, 4, 5][index % 6])
        });
    }
}

#[test]
fn lanes_return_early_and_never_reach_an_unreachable_block() {
    let source = "
        define amdgpu_kernel void @test(ptr addrspace(1) %out) {
        entry:
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr i32, ptr addrspace(1) %out, i32 %item
          %kind = urem i32 %item, 3
          switch i32 %kind, label %impossible [ i32 0, label %leave  i32 1, label %one  i32 2, label %two ]
        impossible:
          call void @llvm.trap()
          unreachable
        leave:
          ret void
        one:
          store i32 1, ptr addrspace(1) %at
          ret void
        two:
          store i32 2, ptr addrspace(1) %at
          ret void
        }";
    let after: Vec<u32> = (0..70).map(|item| [9, 1, 2][item % 3]).collect();
    Program::new(source).launch(Launch::new("test", 70, [Arg::updated(&[9; 70], &after)])).check();
}

#[test]
fn lanes_meet_again_after_a_divergent_loop() {
    // Every wave has at least 32 lanes, and the first of them has a number that 32 divides.
    Items::new(
        "%limit = and i32 %x, 7
         br label %loop
       loop:
         %i = phi i32 [ 0, %entry ], [ %next, %loop ]
         %next = add i32 %i, 1
         %more = icmp ult i32 %i, %limit
         br i1 %more, label %loop, label %done
       done:
         %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %local)
         %offset = and i32 %first, 31
         %r = add i32 %offset, %i",
    )
    .gives(|_, x| x & 7);
}

#[test]
fn a_ballot_sees_only_the_lanes_that_took_the_branch() {
    let source = "
        define amdgpu_kernel void @test(ptr addrspace(1) %out) {
        entry:
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %odd = trunc i32 %item to i1
          br i1 %odd, label %vote, label %done
        vote:
          %low = icmp ult i32 %item, 16
          %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %low)
          store i64 %mask, ptr addrspace(1) %out
          br label %done
        done:
          ret void
        }";
    Program::new(source).launch(Launch::new("test", 32, [Arg::output(&[0xaaaau64])])).check();
}

#[test]
fn a_reduction_joins_only_the_lanes_that_took_the_branch() {
    const TAKEN: [i32; 5] = [9, -7, 13, -3, 0x7fff_fff9];
    // Spreads an input over both halves.
    const FACTOR: i64 = 0x1_8000_0005;
    type Join = fn(i64, i64) -> i64;
    let operations: [(&str, Join); 9] = [
        ("umax", |a, b| (a as u64).max(b as u64) as i64),
        ("umin", |a, b| (a as u64).min(b as u64) as i64),
        ("max", i64::max),
        ("min", i64::min),
        ("add", i64::wrapping_add),
        ("sub", i64::wrapping_add),
        ("and", |a, b| a & b),
        ("or", |a, b| a | b),
        ("xor", |a, b| a ^ b),
    ];
    let inputs: Vec<_> = TAKEN
        .into_iter()
        .zip([0, -1, i32::MIN, i32::MAX, 6])
        .flat_map(|(odd, even)| [even, odd])
        .collect();
    for (operation, join) in operations {
        let source = format!(
            "define amdgpu_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out32, ptr addrspace(1) %out64) {{
             entry:
               %item = call i32 @llvm.amdgcn.workitem.id.x()
               %at = getelementptr i32, ptr addrspace(1) %in, i32 %item
               %x = load i32, ptr addrspace(1) %at
               %extended = sext i32 %x to i64
               %spread = mul i64 %extended, {FACTOR}
               %odd = trunc i32 %item to i1
               br i1 %odd, label %join, label %done
             join:
               %narrow = call i32 @llvm.amdgcn.wave.reduce.{operation}.i32(i32 %x, i32 0)
               %wide = call i64 @llvm.amdgcn.wave.reduce.{operation}.i64(i64 %spread, i32 0)
               store i32 %narrow, ptr addrspace(1) %out32
               store i64 %wide, ptr addrspace(1) %out64
               br label %done
             done:
               ret void
             }}"
        );
        let [narrow, wide] = [1, FACTOR].map(|factor| {
            let joined =
                TAKEN.into_iter().map(|x| i64::from(x).wrapping_mul(factor)).reduce(join).unwrap();
            if operation == "sub" { joined.wrapping_neg() } else { joined }
        });
        let args =
            [Arg::input(&inputs), Arg::output(&[narrow as u32]), Arg::output(&[wide as u64])];
        Program::new(&source).launch(Launch::new("test", inputs.len() as u32, args)).check();
    }
}

#[test]
fn a_branch_reaches_across_more_code_than_its_offset_can_span() {
    const STEPS: u32 = 9000;
    let constant = |step: u32| step.wrapping_mul(2654435761) | 0x1001;
    let steps = lines(STEPS, |step| {
        format!(
            "%m{step} = mul i32 %v{step}, %v{step}\n%v{} = xor i32 %m{step}, {}",
            step + 1,
            constant(step)
        )
    });
    Items::new(&format!(
        "%skip = icmp eq i32 %group, 0
         br i1 %skip, label %done, label %long
       long:
         %v0 = phi i32 [ %x, %entry ], [ %mixed, %long ]
         %again = phi i1 [ true, %entry ], [ false, %long ]
         {steps}
         %mixed = add i32 %v{STEPS}, %v0
         br i1 %again, label %long, label %done
       done:
         %r = phi i32 [ 0, %entry ], [ %mixed, %long ]"
    ))
    .gives(|id, x| {
        let pass = |start: u32| {
            (0..STEPS).fold(start, |v, step| v.wrapping_mul(v) ^ constant(step)).wrapping_add(start)
        };
        if id < Items::GROUP { 0 } else { pass(pass(x)) }
    });
}

//! The builder makes what the text reader does, and names the Rust line of a mistake.

use wavec::builder::*;
use wavec::{Argument, Compiler, Launch, Library, Options};

const GLOBAL: Type = Type::pointer(Space::Global);

fn compiler() -> Compiler {
    let mut options = Options::for_processor("gfx1100");
    options.verify = true;
    Compiler::new(options).unwrap()
}

/// What a kernel of 64 work-items leaves in its one argument.
fn result(compiler: &Compiler, module: Module) -> Vec<u32> {
    let (code, mut out) = (compiler.compile(module).unwrap().bytes, [0; 256]);
    Launch::new([64, 1, 1], [64, 1, 1]).run(&code, &mut [Argument::Buffer(&mut out)]).unwrap();
    out.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

fn give(b: &mut Builder, value: Value) {
    let (out, id) = (b.parameter(0), b.workitem_id(Axis::X));
    let place = b.element(value.ty(), out, id);
    b.store(place, value);
    b.ret(None);
}

#[test]
fn work_items_share_lds_and_read_tables() {
    let mut module = Module::new();
    let (tile, total) = (module.lds("tile", Type::I32, 64), module.global("total", Type::I32, 1));
    let table = module.table("primes", Type::I8, &[2, 3, 5, 7]);
    let kernel = module.kernel("test", &[GLOBAL]);
    module.set_workgroup_size(kernel, [64, 1, 1]);
    module.set_noalias(kernel, 0);
    module.define(kernel, |b| {
        let [tile, total, table] = [tile, total, table].map(|it| b.address(it));
        let (id, three, last) = (b.workitem_id(Axis::X), b.int(Type::I32, 3), b.int(Type::I32, 63));
        let (index, mirrored) = (b.and(id, three), b.sub(last, id));
        let place = b.element(Type::I8, table, index);
        let prime = b.load(Type::I8, place);
        let (prime, place) = (b.zext(prime, Type::I32), b.element(Type::I32, tile, id));
        b.store(place, prime);
        b.atomic(AtomicOperation::Add, total, prime, Ordering::Relaxed, Scope::Device);
        b.barrier();
        let place = b.element(Type::I32, tile, mirrored);
        let (other, total) = (b.load(Type::I32, place), b.load(Type::I32, total));
        let sum = b.add(other, total);
        give(b, sum);
    });
    assert_eq!(result(&compiler(), module), [7, 5, 3, 2].map(|it| it + 16 * 17).repeat(16));
}

#[test]
fn switches_allocas_calls_and_libraries_work_together() {
    let mut module = Module::new();
    let twice = module.function("twice", &[Type::I32], Some(Type::I32));
    let kernel = module.kernel("test", &[GLOBAL]);
    module.define(kernel, |b| {
        let (id, [first, other, end]) = (b.workitem_id(Axis::X), [(); 3].map(|()| b.block()));
        b.switch(id, &[(0, first), (5, first)], other);
        b.begin(other);
        let (slot, doubled) = (b.alloca(Type::I32, 1), b.call(twice, &[id]).unwrap());
        b.store(slot, doubled);
        b.jump(end);
        b.begin(first);
        let (four, index) = (b.float(Type::F16.vector(2), 4.0), b.int(Type::I32, 1));
        let power = b.intrinsic("llvm.exp2.v2f16", Some(four.ty()), &[four]).unwrap();
        let power = b.extract(power, index);
        let power = b.fptoui(power, Type::I32);
        b.store(slot, power);
        b.jump(end);
        b.begin(end);
        let value = b.load(Type::I32, slot);
        give(b, value);
    });
    let mut compiler = compiler();
    let library = "define i32 @twice(i32 %x) { %y = shl i32 %x, 1 \n ret i32 %y }";
    compiler.add_library(Library::new("twice.ll", library).unwrap());
    let wanted: Vec<_> = (0..64).map(|id| if id == 0 || id == 5 { 16 } else { 2 * id }).collect();
    assert_eq!(result(&compiler, module), wanted);
}

#[test]
fn a_narrow_constant_is_rounded_once() {
    let mut module = Module::new();
    let kernel = module.kernel("test", &[GLOBAL]);
    module.define(kernel, |b| {
        // Just over half a step above one, by less than a `float` can tell.
        let half = b.float(Type::F16, 1.0 + 2f64.powi(-11) + 2f64.powi(-40));
        let bfloat = b.float(Type::BF16, -1.0 - 3.0 * 2f64.powi(-8) + 2f64.powi(-40));
        let halves = [half, bfloat].map(|it| b.bitcast(it, Type::I16));
        let both = b.vector(&halves);
        give(b, both);
    });
    assert_eq!(result(&compiler(), module)[0], 0xbf81_3c01);
}

#[track_caller]
fn refuses(cause: &str, build: impl FnOnce(&mut Builder, Value)) {
    let mut module = Module::new();
    let (other, mut foreign) = (module.function("other", &[Type::I32], None), None);
    module.define(other, |b| {
        foreign = Some(b.parameter(0));
        b.ret(None);
    });
    let kernel = module.kernel("test", &[GLOBAL]);
    module.define(kernel, |b| {
        build(b, foreign.unwrap());
        b.ret(None);
    });
    let (error, line) =
        (compiler().compile(module).unwrap_err(), std::panic::Location::caller().line());
    assert!(error.cause().contains(cause) && !error.is_internal(), "{error}");
    assert_eq!(error.input(), Some(file!()));
    assert!((line..line + 6).contains(&error.line().unwrap()), "{error}");
}

#[test]
fn a_mistake_names_its_line() {
    refuses("no parameter 1", |b, _| _ = b.parameter(1));
    refuses("another function", |b, foreign| _ = b.add(foreign, foreign));
    refuses("256 is no `i8`", |b, _| _ = b.int(Type::I8, 256));
    refuses("1 to 4096 elements", |b, _| _ = b.zero(Type::I8.vector(0)));
    refuses("no branch or return", |b, _| b.begin(b.current_block()));
    refuses("is not supported", |b, _| _ = b.intrinsic("llvm.unheard.of", None, &[]));
    refuses("`i32`, `float`", |b, _| {
        let (int, float) = (b.zero(Type::I32), b.zero(Type::F32));
        b.add(int, float);
    });
    refuses("no value for the branch", |b, _| {
        let next = b.block();
        b.jump(next);
        b.begin(next);
        b.phi(Type::I32);
    });
}

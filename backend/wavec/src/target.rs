//! Settles what to compile for, from the options and, where they say nothing, from the module.

use crate::Options;
use std::cmp::Reverse;
use wavec_ir::{Attributes, Error, Module};
use wavec_target::abi::{Abi, CodeObjectVersion, Os};
use wavec_target::{Feature, FeatureError, Target};

/// Features that only steer LLVM's own passes.
const IGNORED_FEATURES: &[&str] = &[
    "auto-waitcnt-before-barrier",
    "back-off-barrier",
    "enable-ds128",
    "mad-mac-f32-insts",
    "max-private-element-size-4",
    "flat-for-global",
    "load-store-opt",
    "promote-alloca",
    "si-scheduler",
    "unsafe-ds-offset-folding",
];

/// Both ask for a listing in the object.
const DUMP_CODE: [&str; 2] = ["DumpCode", "dumpcode"];

/// The module flag is a hundred times the version.
const FLAG_SCALE: u32 = 100;

/// Of two names that are equally near, the one with the longer shared start is the closer relative.
fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let name = &name.to_ascii_lowercase();
    let shared = |known: &str| name.bytes().zip(known.bytes()).take_while(|(a, b)| a == b).count();
    let rank = |known| (strsim::damerau_levenshtein(name, known), Reverse(shared(known)), known);
    let near = known.map(rank).min().filter(|(distance, ..)| *distance <= 1 + name.len() / 4);
    near.map(|(.., known)| format!("; did you mean `{known}`?")).unwrap_or_default()
}

pub(crate) fn processor(name: Option<&str>) -> Result<Target, String> {
    let all = || Target::names().join(", ");
    let name = name.ok_or_else(|| format!("no processor is given; choose from {}", all()))?;
    Target::new(name).ok_or_else(|| {
        let hint = nearest(name, crate::processors());
        let hint = if hint.is_empty() { format!("; choose from {}", all()) } else { hint };
        format!("unknown processor `{name}`{hint}")
    })
}

/// Each name of a list such as `+a,-b`, and whether it is switched on.
fn switches(list: &str) -> impl Iterator<Item = (&str, bool)> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(|item| (item.strip_prefix(['+', '-']).unwrap_or(item), !item.starts_with('-')))
}

/// One part of a target id after its processor, such as `xnack+`.
fn setting<'a>(text: &'a str, target: &Target) -> Result<(&'a str, bool), String> {
    let known: Vec<_> = Abi::settings_of(target).collect();
    match text.strip_suffix(['+', '-']) {
        Some(name) if known.contains(&name) => Ok((name, text.ends_with('+'))),
        _ if known.is_empty() => {
            Err(format!("a target id of {} has no `{text}`, nor any other setting", target.name()))
        }
        _ => Err(format!(
            "a target id of {} has no `{text}`; choose from {}, and add `+` or `-`",
            target.name(),
            known.join(", ")
        )),
    }
}

/// The target of a function with these attributes, and the features that were asked for by name.
fn target_of<'a>(
    attributes: &'a Attributes,
    options: &'a Options,
    os: &Os,
) -> Result<(Target, Vec<&'a str>), String> {
    let own = attributes.get("target-cpu").filter(|name| !name.is_empty());
    let mut id = options.processor.as_deref().or(own).into_iter().flat_map(|id| id.split(':'));
    let mut target = processor(id.next())?
        .with_feature(Feature::UnalignedAccessMode, os.allows_unaligned_access);
    // A function's features go with its processor. They also list all that this processor has.
    let applies = own.is_none_or(|own| own.split(':').next() == Some(target.name()));
    let own = attributes.get("target-features").filter(|_| applies).unwrap_or_default();
    let mut asked = Vec::new();
    let own = switches(own).collect();
    let settings = id.map(|it| setting(it, &target)).collect::<Result<Vec<_>, _>>()?;
    for (list, is_option) in
        [(own, false), (settings, true), (switches(&options.features).collect(), true)]
    {
        for (name, on) in list {
            match target.set_feature(name, on) {
                Ok(()) => asked.extend(on.then_some(name)),
                Err(FeatureError::Unsupported) => {
                    return Err(format!("{} does not have the feature `{name}`", target.name()));
                }
                Err(FeatureError::Unknown) if DUMP_CODE.contains(&name) => {
                    asked.retain(|it| !DUMP_CODE.contains(it));
                    asked.extend(on.then_some(name));
                }
                Err(FeatureError::Unknown)
                    if name == "architected-flat-scratch"
                        && on == target.has(Feature::ArchitectedFlatScratch) => {}
                Err(FeatureError::Unknown) if !is_option || IGNORED_FEATURES.contains(&name) => {}
                Err(FeatureError::Unknown) => {
                    let known = Target::feature_names().chain(IGNORED_FEATURES.iter().copied());
                    return Err(format!("unknown feature `{name}`{}", nearest(name, known)));
                }
            }
        }
    }
    Ok((target, asked))
}

/// A fault that has no place in the module.
fn unplaced(cause: String) -> Error {
    Error::at(0, cause)
}

/// Checks what the options say whatever the module, and gives the OS for a module with this triple.
pub(crate) fn check(options: &Options, triple: Option<&str>) -> Result<&'static Os, Error> {
    let triple = options.triple.as_deref().or(triple);
    let os = match triple.filter(|triple| !triple.is_empty()).or(options.fallback_triple.as_deref())
    {
        None => &Os::all()[0],
        Some(triple) => Os::of_triple(triple).ok_or_else(|| {
            let known: Vec<_> = Os::all().iter().map(|os| os.triple).collect();
            unplaced(format!(
                "the triple `{triple}` is not supported; choose from {}",
                known.join(", ")
            ))
        })?,
    };
    if options.processor.is_some() {
        target_of(&Attributes::default(), options, os).map_err(unplaced)?;
    }
    Ok(os)
}

/// Also says whether the object is to list its code.
pub(crate) fn choose(module: &Module, options: &Options) -> Result<(Abi, bool), Error> {
    let os = check(options, module.triple.as_deref())?;
    let none = Attributes::default();
    let mut chosen = None;
    let mut is_seen = vec![false; module.attributes.len()];
    for function in module.functions.iter().filter(|function| function.body.is_some()) {
        let (index, symbol) = (function.attributes as usize, &function.symbol);
        let attributes = &module.attributes[index];
        let is_silent = options.processor.is_none() && !attributes.has("target-cpu");
        if std::mem::replace(&mut is_seen[index], true) || is_silent {
            continue;
        }
        let fault = |cause| Error::at(symbol.line, cause);
        let own = target_of(attributes, options, os).map_err(fault)?;
        let first = chosen.get_or_insert_with(|| own.clone()).0;
        if own.0 != first {
            let cause = "differs from the functions before it in its processor or features";
            return Err(fault(format!("`@{}` {cause}", symbol.name)));
        }
    }
    let (target, asked) =
        chosen.map_or_else(|| target_of(&none, options, os), Ok).map_err(unplaced)?;

    let stated = module.code_object_version.map(|flag| flag / FLAG_SCALE);
    let version = stated.or(options.code_object_version);
    let mut abi = Abi::new(target, os, version).ok_or_else(|| {
        let known: Vec<_> = os.code_objects.iter().map(|it| it.version.to_string()).collect();
        let (version, known) = (version.unwrap_or_default(), known.join(", "));
        unplaced(format!("code object version {version} is not supported; choose from {known}"))
    })?;
    let holds_generic = |it: &&CodeObjectVersion| it.has_generic_version;
    if let Some(least) = os.code_objects.iter().find(holds_generic)
        && target.generic_version().is_some()
        && !abi.code_object.has_generic_version
    {
        let (name, least) = (target.name(), least.version);
        return Err(unplaced(format!("{name} needs code object version {least} or later")));
    }
    asked.iter().for_each(|feature| abi.require(feature));
    Ok((abi, asked.iter().any(|it| DUMP_CODE.contains(it))))
}

//! The ABIs: the inputs that a function may have, the calling conventions, and each OS.
//!
//! Unlike the hardware, an ABI is not inherited. A row that holds only somewhere says so with a
//! [`When`]. The parsed files are the result; loading checks every name and number in them.

mod convention;
mod dispatch;
mod os;
mod program;
mod reports;
mod shader;

pub use convention::*;
pub use dispatch::*;
pub use os::*;
pub use program::*;
pub use reports::*;
pub use shader::*;

use crate::processors::Tree;
use crate::{File, Files, Name, Result, Spanned, Table};
use serde::{Deserialize, Deserializer, de};

/// The most features that one condition may name.
pub const MAX_CONDITIONS: usize = 4;
/// A set of conventions is the bits of a `u32`.
const MAX_ROLES: usize = 32;

#[derive(Debug)]
pub struct Abis<'a> {
    pub inputs: Table<Input>,
    pub conventions: Vec<(&'a File, Convention)>,
    pub oses: Vec<(&'a File, Os)>,
    pub dispatch: (&'a File, Dispatch),
    pub program: (&'a File, Program),
    pub elf: SharedElf,
    /// What a condition may call a convention: a file's name, or that of a stage of shaders.
    pub roles: Vec<String>,
}

/// The names that a row may use.
struct Known<'a> {
    tree: &'a Tree,
    inputs: &'a Table<Input>,
    roles: &'a [String],
    /// Of descriptors and of `program.toml`.
    fields: Vec<&'a str>,
    layouts: &'a Table<Vec<LayoutRow>>,
}

impl Known<'_> {
    fn roles<'a>(&self, file: &File, names: impl IntoIterator<Item = &'a Name>) -> Result<()> {
        names.into_iter().try_for_each(|name| file.lookup("convention", name, self.roles).map(drop))
    }

    fn field(&self, file: &File, name: &Name) -> Result<()> {
        file.lookup("descriptor field", name, &self.fields).map(drop)
    }

    fn layout(&self, file: &File, name: &Name) -> Result<()> {
        file.lookup("layout", name, self.layouts.names()).map(drop)
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct InputsFile {
    /// What a function may find in its registers on entry, beside its arguments.
    inputs: Table<Input>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The registers that it takes.
    pub dwords: u8,
    /// The intrinsic that reads it.
    pub intrinsic: Option<String>,
    /// The attribute with which a function says that it has no use for it.
    pub unused: Option<String>,
}

/// A condition; an empty list asks for nothing.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct When {
    /// Each is a feature that the target has or, after `!`, lacks.
    pub features: Vec<Name>,
    /// The versions of code objects.
    pub code_objects: Vec<Spanned<u32>>,
    /// The calling conventions or shader stages.
    pub conventions: Vec<Name>,
    /// This generation, and those that inherit from it.
    pub from: Option<Name>,
    /// The lanes of a wave.
    pub wave_size: Option<u8>,
}

impl When {
    /// Each feature's name, and whether the target must have it.
    pub fn features(&self) -> impl Iterator<Item = (Name, bool)> {
        self.features.iter().map(|name| {
            let bare = name.get_ref().strip_prefix('!');
            (Spanned::new(name.span(), bare.unwrap_or(name.get_ref()).to_owned()), bare.is_none())
        })
    }

    fn check(&self, file: &File, known: &Known, versions: &[CodeObject]) -> Result<()> {
        for (name, _) in self.features() {
            known.tree.feature(file, &name)?;
        }
        known.roles(file, &self.conventions)?;
        if let Some(name) = &self.from {
            file.lookup("generation", name, &known.tree.generations)?;
        }
        if let Some(extra) = self.features.get(MAX_CONDITIONS) {
            let cause = format!("a condition names at most {MAX_CONDITIONS} features");
            return Err(file.error(extra, cause));
        }
        let known = |version| versions.iter().any(|row| row.version.get_ref() == version);
        match self.code_objects.iter().find(|version| !known(version.get_ref())) {
            Some(version) => {
                Err(file
                    .error(version, format!("unknown code object version {}", version.get_ref())))
            }
            None => Ok(()),
        }
    }
}

/// Consecutive registers, written as in assembly: `s32`, `v[0:31]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub vector: bool,
    /// Whether they are the trap handler's, and not numbered SGPRs.
    pub trap: bool,
    pub first: u8,
    pub count: u16,
}

impl Registers {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut files = ["s", "v", "ttmp"].into_iter();
        let (file, numbers) = files.find_map(|file| Some((file, text.strip_prefix(file)?)))?;
        let range = numbers.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.split_once(':'));
        let (first, last) = range.unwrap_or((numbers, numbers));
        let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
        Some(Self {
            vector: file == "v",
            trap: file == "ttmp",
            first,
            count: u16::from(last.checked_sub(first)?) + 1,
        })
    }

    fn overlaps(self, other: Self) -> bool {
        let before = |a: Self, b: Self| u16::from(a.first) + a.count <= b.first.into();
        (self.vector, self.trap) == (other.vector, other.trap)
            && !before(self, other)
            && !before(other, self)
    }
}

impl<'de> Deserialize<'de> for Registers {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        Self::parse(&text).ok_or_else(|| {
            de::Error::custom(format!(
                "`{text}` is not a register or a range, like `s4` or `v[0:3]`"
            ))
        })
    }
}

/// Checks that `input` exists, and that it fills `register` or the stated bits of it.
fn check_place(
    file: &File,
    inputs: &Table<Input>,
    input: &Name,
    register: Option<Registers>,
    (bit, width): (u8, u8),
) -> Result<()> {
    let dwords = inputs.0[file.lookup("input", input, inputs.names())?].1.dwords;
    if register.is_some_and(|register| register.count != u16::from(dwords)) {
        return Err(file.error(input, format!("`{input}` takes {dwords} registers")));
    }
    if u32::from(bit) + u32::from(width) > u32::BITS || (bit != 0 && width == 0) {
        return Err(file.error(input, "`bit` and `width` must name bits of one register"));
    }
    Ok(())
}

fn check_bits(file: &File, name: &Name, bit: u8, width: u8) -> Result<()> {
    match u32::from(bit) + u32::from(width) {
        1..=u32::BITS if width > 0 => Ok(()),
        _ => Err(file.error(name, format!("`{name}` does not fit in its word"))),
    }
}

fn check_power_of_two(file: &File, size: &Spanned<u32>) -> Result<()> {
    match size.get_ref().is_power_of_two() {
        true => Ok(()),
        false => Err(file.error(size, "this must be a power of two")),
    }
}

fn check_one_sgpr(file: &File, register: &Spanned<Registers>) -> Result<()> {
    match register.get_ref() {
        Registers { vector: false, trap: false, count: 1, .. } => Ok(()),
        _ => Err(file.error(register, "this must be one SGPR")),
    }
}

impl<'a> Abis<'a> {
    pub fn load(files: &'a Files, tree: &Tree) -> Result<Self> {
        let file = files.get("inputs.toml")?;
        let InputsFile { inputs } = file.parse()?;
        for (name, _) in inputs.iter() {
            file.identifier(name)?;
        }
        let conventions = files.under("conventions").map(|file| Ok((file, file.parse()?)));
        let conventions: Vec<(_, Convention)> = conventions.collect::<Result<_>>()?;
        let oses = files.under("abi").map(|file| Ok((file, file.parse()?)));
        let oses: Vec<(_, Os)> = oses.collect::<Result<_>>()?;
        let (dispatch, program) = (files.get("dispatch.toml")?, files.get("program.toml")?);
        let dispatch: (_, Dispatch) = (dispatch, dispatch.parse()?);
        let program: (_, Program) = (program, program.parse()?);
        let elf = SharedElf::load(files.get("elf.toml")?, tree)?;

        let mut roles = Vec::new();
        for (file, convention) in &conventions {
            match &convention.shader {
                Some(shader) => roles.extend(shader.stages.names().map(str::to_owned)),
                None => roles.push(file.stem().to_owned()),
            }
            if roles.len() > MAX_ROLES {
                return Err(
                    file.error_at(0..0, format!("there are at most {MAX_ROLES} conventions"))
                );
            }
        }
        let descriptors = oses.iter().flat_map(|os| &os.1.descriptor).flat_map(|it| &it.fields);
        let fields = descriptors.map(|field| field.name.get_ref().as_str());
        let fields = fields.chain(program.1.fields.names()).collect();
        let known =
            Known { tree, inputs: &inputs, roles: &roles, fields, layouts: &program.1.layouts };
        for (file, convention) in &conventions {
            convention.check(file, &known, &conventions)?;
        }
        oses.iter().try_for_each(|(file, os)| os.check(file, &known))?;
        dispatch.1.check(dispatch.0, &known)?;
        program.1.check(program.0, &known)?;
        Ok(Self { inputs, conventions, oses, dispatch, program, elf, roles })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error that one edit of a built-in file causes, which must be on the edited line.
    fn error_after(path: &str, from: &str, to: &str) -> String {
        let mut files = Files::built_in().unwrap();
        let text = files.get(path).unwrap().text().to_owned();
        let line = 1 + text[..text.find(from).unwrap()].matches('\n').count();
        files.insert(path, &text.replacen(from, to, 1));
        let error = Abis::load(&files, &Tree::load(&files).unwrap()).unwrap_err();
        assert_eq!((&*error.file, error.line), (path, line), "{error}");
        error.cause
    }

    #[test]
    fn a_misspelt_name_is_reported_with_the_nearest() {
        let hsa = |from, to| error_after("abi/amdhsa.toml", from, to);
        assert_eq!(
            hsa("!enable_flat_scratch", "!enable_flat_scrach"),
            "unknown feature `enable_flat_scrach`; did you mean `enable_flat_scratch`?"
        );
        assert_eq!(
            hsa(r#"input = "queue_ptr""#, r#"input = "queue_pt""#),
            "unknown input `queue_pt`; did you mean `queue_ptr`?"
        );
        assert!(hsa("user_sgpr_dispatch_id", "dispatch").starts_with("unknown descriptor field"));
        assert!(hsa("always = true", "allways = true").starts_with("unknown field `allways`"));
        assert_eq!(hsa("[5, 6]", "[5, 7]"), "unknown code object version 7");
    }

    #[test]
    fn a_rule_names_known_conventions_generations_and_layouts() {
        let pal = |from, to| error_after("abi/amdpal.toml", from, to);
        assert!(
            pal(r#"["hs", "gs"], f"#, r#"["hull"], f"#).starts_with("unknown convention `hull`")
        );
        assert!(pal(r#"from = "gfx11""#, r#"from = "rdna3""#).starts_with("unknown generation"));
        assert!(pal("graphics_rsrc2", "graphics_rsrc3").starts_with("unknown layout"));
        assert_eq!(pal(r#"low = "s8""#, r#"low = "v8""#), "this must be one SGPR");
    }

    #[test]
    fn descriptor_fields_may_not_overlap() {
        assert_eq!(
            error_after("abi/amdhsa.toml", "bit = 23, default", "bit = 21, default"),
            "`ieee_mode` overlaps `dx10_clamp`"
        );
    }

    #[test]
    fn a_convention_gives_each_register_one_job() {
        let c = |from, to| error_after("conventions/c.toml", from, to);
        assert_eq!(c(r#""s13""#, r#""s12""#), "`workgroup_id_y` overlaps `workgroup_id_x`");
        assert_eq!(c(r#""s[6:7]""#, r#""s6""#), "`queue_ptr` takes 2 registers");
        assert!(c(r#""s32""#, r#""sp""#).starts_with("`sp` is not a register"));
    }
}

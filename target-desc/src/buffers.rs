//! Buffer descriptors: their fields, the ones that code builds for itself, and the formats of elements.

use serde::Deserialize;

use crate::formats::Bits;
use crate::processors::Tree;
use crate::{File, Files, Name, OrAbsent, Result, Spanned, Table};

const DWORDS: usize = 4;
const COMPONENTS: usize = 4;
const SELECTS: [&str; 6] = ["zero", "one", "x", "y", "z", "w"];
const NUMBER_KINDS: [&str; 7] = ["unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "float"];

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct BuffersFile {
    /// The code of what a `select_*` field gives: a constant, or a component of the element.
    selects: Table<u8>,
    /// By generation: what an access must keep within `records`, for each value of the field `range_check`.
    range_checks: Table<Spanned<Vec<RangeCheck>>>,
    /// By generation: the bits of a buffer intrinsic's last argument.
    cache_policy: Table<Spanned<CachePolicy>>,
    /// The fields of a buffer descriptor.
    fields: Table<FieldRow>,
    /// By generation: the value of each field of a descriptor that reaches any bytes after its base.
    plain: Table<Table<u32>>,
    /// By generation: the value of each field of the descriptor of scratch.
    scratch: Table<Table<u32>>,
    /// The formats of elements.
    formats: Vec<FormatRow>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct FieldRow {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// The dword of the descriptor that holds it.
    dword: Spanned<usize>,
    /// By generation: its bits in that dword.
    bits: Table<OrAbsent<Bits>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct FormatRow {
    /// The widths of the components, lowest first.
    bits: Spanned<Vec<u8>>,
    /// By generation, then by kind of number: the code that typed accesses and descriptors hold.
    codes: Table<Table<u8>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RangeCheck {
    IndexAndOffset,
    Index,
    NotEmpty,
    Raw,
    RawUnlessSwizzled,
    ElementsIfStrided,
    ElementsIfSwizzled,
    ElementsIfIndexed,
}

/// The number of each bit in an intrinsic's cache policy.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CachePolicy {
    /// The bit that asks for `glc`, or `sc0`.
    pub glc: Option<u8>,
    /// The bit that asks for `slc`, or `nt`.
    pub slc: Option<u8>,
    /// The bit that asks for `dlc`.
    pub dlc: Option<u8>,
    /// The bit that asks for `scc`, or `sc1`.
    pub scc: Option<u8>,
    /// The bits of the temporal hint, lowest first.
    pub th: Option<[u8; 3]>,
    /// The bits of the scope, lowest first.
    pub scope: Option<[u8; 2]>,
    /// The bit that makes the access volatile.
    pub volatile: u8,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub doc: String,
    pub dword: usize,
    /// By generation; of no width where it is absent.
    pub bits: Vec<Bits>,
}

#[derive(Clone, Debug)]
pub struct Format {
    pub code: u8,
    /// Zero for a component that it lacks.
    pub bits: [u8; COMPONENTS],
    pub kind: String,
}

/// Every list but `fields` and `selects` is by generation.
#[derive(Clone, Debug)]
pub struct Buffers {
    pub fields: Vec<Field>,
    pub selects: Vec<(String, u8)>,
    pub range_checks: Vec<Vec<RangeCheck>>,
    pub cache_policies: Vec<CachePolicy>,
    pub plain: Vec<[u32; DWORDS]>,
    pub scratch: Vec<[u32; DWORDS]>,
    pub formats: Vec<Vec<Format>>,
}

pub fn load(files: &Files, tree: &Tree) -> Result<Buffers> {
    let file = files.get("buffers.toml")?;
    let parsed: BuffersFile = file.parse()?;
    let fields = fields(file, tree, &parsed.fields)?;
    let key = |name: &str| Name::new(0..0, name.to_owned());
    let descriptors = |name, rows| {
        let values = tree.resolve_all(file, &key(name), rows)?;
        let values = values.iter().enumerate();
        values.map(|(at, values)| descriptor(file, &fields, at, values)).collect::<Result<_>>()
    };
    let selects = parsed.selects.iter().map(|(name, code)| {
        file.lookup("select", name, SELECTS)?;
        Ok((name.get_ref().clone(), *code))
    });
    Ok(Buffers {
        selects: selects.collect::<Result<_>>()?,
        range_checks: range_checks(file, tree, &fields, &parsed.range_checks)?,
        cache_policies: (tree
            .resolve_all(file, &key("cache_policy"), &parsed.cache_policy)?
            .iter())
        .map(|policy| cache_policy(file, policy))
        .collect::<Result<_>>()?,
        plain: descriptors("plain", &parsed.plain)?,
        scratch: descriptors("scratch", &parsed.scratch)?,
        formats: formats(file, tree, &parsed.formats)?,
        fields,
    })
}

fn fields(file: &File, tree: &Tree, rows: &Table<FieldRow>) -> Result<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    for (name, row) in rows.iter() {
        let bits = tree.resolve_optional(file, &row.bits)?;
        let bits: Vec<Bits> = bits.into_iter().map(Option::unwrap_or_default).collect();
        let dword = *row.dword.get_ref();
        if dword >= DWORDS || bits.iter().any(|bits| bits.mask() > u32::MAX.into()) {
            return Err(file.error(&row.dword, "the field lies beyond the descriptor's dwords"));
        }
        let overlaps = |other: &&Field| {
            other.dword == dword
                && other.bits.iter().zip(&bits).any(|(a, b)| a.mask() & b.mask() != 0)
        };
        if let Some(other) = fields.iter().find(overlaps) {
            let cause = format!("field `{}` overlaps `{}`", name.get_ref(), other.name);
            return Err(file.error(name, cause));
        }
        fields.push(Field { name: file.identifier(name)?, doc: row.doc.clone(), dword, bits });
    }
    Ok(fields)
}

fn range_checks(
    file: &File,
    tree: &Tree,
    fields: &[Field],
    rows: &Table<Spanned<Vec<RangeCheck>>>,
) -> Result<Vec<Vec<RangeCheck>>> {
    let name = Name::new(0..0, "range_check".to_owned());
    let field = &fields[file.lookup("field", &name, fields.iter().map(|it| &it.name))?];
    let lists = tree.resolve_all(file, &name, rows)?.into_iter().zip(&field.bits);
    let checked = lists.map(|(list, bits)| match 1 << bits.width {
        values if list.get_ref().len() == values => Ok(list.into_inner()),
        values => Err(file.error(&list, format!("`range_check` has {values} values here"))),
    });
    checked.collect()
}

fn cache_policy(file: &File, row: &Spanned<CachePolicy>) -> Result<CachePolicy> {
    let policy = *row.get_ref();
    let mut bits: Vec<u8> =
        [policy.glc, policy.slc, policy.dlc, policy.scc].into_iter().flatten().collect();
    bits.extend(policy.th.into_iter().flatten().chain(policy.scope.into_iter().flatten()));
    if bits.iter().any(|&bit| u32::from(bit) >= u8::BITS) || u32::from(policy.volatile) >= u32::BITS
    {
        return Err(
            file.error(row, "a cache bit lies in the low byte, and `volatile` in the dword")
        );
    }
    bits.push(policy.volatile);
    bits.sort_unstable();
    if bits.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(file.error(row, "two names have the same bit"));
    }
    Ok(policy)
}

fn descriptor(
    file: &File,
    fields: &[Field],
    generation: usize,
    values: &Table<u32>,
) -> Result<[u32; DWORDS]> {
    let mut dwords = [0; DWORDS];
    for (name, value) in values.iter() {
        let field = &fields[file.lookup("field", name, fields.iter().map(|it| &it.name))?];
        let bits = field.bits[generation];
        if u64::from(*value) >> bits.width != 0 {
            return Err(file.error(name, format!("{value} does not fit `{}`", field.name)));
        }
        dwords[field.dword] |= value << bits.low;
    }
    Ok(dwords)
}

fn formats(file: &File, tree: &Tree, rows: &[FormatRow]) -> Result<Vec<Vec<Format>>> {
    let mut formats = vec![Vec::<Format>::new(); tree.generations.len()];
    for FormatRow { bits: widths, codes } in rows {
        let given = widths.get_ref();
        let total: u32 = given.iter().copied().map(u32::from).sum();
        let is_even = given.iter().all(|bits| *bits == given[0] && [8, 16, 32].contains(bits));
        if !(1..=COMPONENTS).contains(&given.len()) || given.contains(&0) || !is_even && total != 32
        {
            let cause =
                "an element has up to four components, of 8, 16 or 32 bits each or 32 in all";
            return Err(file.error(widths, cause));
        }
        let bits = std::array::from_fn(|at| given.get(at).copied().unwrap_or(0));
        for (known, codes) in formats.iter_mut().zip(tree.resolve(file, codes)?) {
            for &(ref kind, code) in codes.into_iter().flat_map(Table::iter) {
                file.lookup("kind of number", kind, NUMBER_KINDS)?;
                if known.iter().any(|other| other.code == code) {
                    return Err(file.error(kind, format!("two formats have the code {code}")));
                }
                known.push(Format { code, bits, kind: kind.get_ref().clone() });
            }
        }
    }
    Ok(formats)
}

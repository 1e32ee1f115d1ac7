//! The names and types of the definitions' items, and their declarations in C.

use std::collections::BTreeMap;

use anyhow::{Context as _, bail, ensure};
use syn::{Expr, FnArg, Item, ItemConst, ItemFn, ItemStruct, Pat, ReturnType, Type};

use super::body::Body;

/// A type is known by its name in C.
pub struct Items {
    pub float: String,
    pub bits: String,
    /// What each function returns, and each constant's or table's element type.
    values: BTreeMap<String, String>,
    /// By the struct's type, in order.
    fields: BTreeMap<String, Vec<(String, String)>>,
}

impl Items {
    pub fn new(source: &[Item]) -> anyhow::Result<Self> {
        let alias = |name| {
            let found = source.iter().find_map(|item| match item {
                Item::Type(alias) if alias.ident == name => Some(&alias.ty),
                _ => None,
            });
            rust_name(found.with_context(|| format!("there is no type {name}"))?)
        };
        let (values, fields) = Default::default();
        let mut items = Self { float: alias("Float")?, bits: alias("Bits")?, values, fields };
        for item in source {
            let (name, ty) = match item {
                Item::Const(constant) => (&constant.ident, &constant.ty),
                Item::Fn(ItemFn { sig, .. }) => match &sig.output {
                    ReturnType::Type(_, ty) => (&sig.ident, ty),
                    ReturnType::Default => bail!("{} returns nothing", sig.ident),
                },
                Item::Struct(record) => {
                    let fields = record.fields.iter().map(|field| {
                        let name = field.ident.as_ref().context("a field has no name")?;
                        Ok((name.to_string(), items.c_type(&field.ty)?))
                    });
                    let fields = fields.collect::<anyhow::Result<_>>()?;
                    items.fields.insert(items.c_name(&record.ident.to_string()), fields);
                    continue;
                }
                _ => continue,
            };
            let earlier = items.values.insert(name.to_string(), items.c_type(ty)?);
            ensure!(earlier.is_none(), "{name} is defined twice");
        }
        Ok(items)
    }

    pub fn c_name(&self, name: &str) -> String {
        match name.contains(char::is_lowercase) {
            true => format!("devmath_{}_{name}", self.float),
            false => format!("DEVMATH_{}_{name}", self.float.to_uppercase()),
        }
    }

    pub fn c_type(&self, ty: &Type) -> anyhow::Result<String> {
        Ok(match rust_name(ty)?.as_str() {
            "Float" => self.float.clone(),
            "Bits" => self.bits.clone(),
            "usize" => "u32".to_owned(),
            name @ ("bool" | "i32" | "u32" | "u64") => name.to_owned(),
            name if name.starts_with(char::is_uppercase) => self.c_name(name),
            name => bail!("the type {name} is outside the subset"),
        })
    }

    pub fn type_of(&self, name: &str) -> anyhow::Result<String> {
        self.values.get(name).cloned().with_context(|| format!("{name} is not defined"))
    }

    pub fn fields_of(&self, ty: &str) -> anyhow::Result<&[(String, String)]> {
        Ok(self.fields.get(ty).with_context(|| format!("{ty} is no struct"))?)
    }

    pub fn constant(&self, constant: &ItemConst) -> anyhow::Result<String> {
        let (name, ty) = (self.c_name(&constant.ident.to_string()), self.c_type(&constant.ty)?);
        let body = Body::new(self);
        let Expr::Array(table) = &*constant.expr else {
            return Ok(format!("#define {name} (({ty}){})", body.expression(&constant.expr)?.operand()));
        };
        let rows = table.elems.iter().map(|element| Ok(format!("    {},\n", body.expression(element)?.text)));
        Ok(format!("DEVMATH_TABLE {ty} {name}[] = {{\n{}}};", rows.collect::<anyhow::Result<String>>()?))
    }

    /// The type, and a function that makes one, since C and C++ share no literal for it.
    pub fn record(&self, record: &ItemStruct) -> anyhow::Result<String> {
        let name = self.c_name(&record.ident.to_string());
        let fields = self.fields_of(&name)?;
        let each = |form: fn(&str, &str) -> String, separator| {
            Vec::from_iter(fields.iter().map(|(field, ty)| form(field, ty))).join(separator)
        };
        Ok(format!(
            "typedef struct {{ {} }} {name};\nFUNCTION {name} {name}_of({}) {{\n    {name} made;\n{}    return made;\n}}",
            each(|field, ty| format!("{ty} {field};"), " "),
            each(|field, ty| format!("const {ty} {field}"), ", "),
            each(|field, _| format!("    made.{field} = {field};\n"), ""),
        ))
    }

    pub fn function(&self, function: &ItemFn) -> anyhow::Result<String> {
        let name = function.sig.ident.to_string();
        let mut body = Body::new(self);
        let mut parameters = Vec::new();
        for input in &function.sig.inputs {
            let FnArg::Typed(input) = input else { bail!("a method is outside the subset") };
            let Pat::Ident(parameter) = &*input.pat else { bail!("a pattern is outside the subset") };
            parameters.push(body.declare(parameter, self.c_type(&input.ty)?)?);
        }
        let head =
            format!("FUNCTION {} {}({})", self.type_of(&name)?, self.c_name(&name), parameters.join(", "));
        Ok(format!("{head} {{\n{}}}", body.statements(&function.block)?))
    }
}

/// Of a type, or of an array's elements.
fn rust_name(ty: &Type) -> anyhow::Result<String> {
    match ty {
        Type::Array(array) => rust_name(&array.elem),
        Type::Path(path) => Ok(path.path.require_ident()?.to_string()),
        _ => bail!("a type is outside the subset"),
    }
}

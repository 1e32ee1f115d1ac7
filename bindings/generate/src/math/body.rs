//! A function's statements and expressions in C. rustc has checked them, so types are only followed.

use std::collections::BTreeMap;

use anyhow::{Context as _, bail, ensure};
use syn::{
    BinOp, Block, Expr, ExprBinary, ExprMethodCall, ExprStruct, Lit, Member, Pat, PatIdent, Stmt, UnOp,
};

use super::items::Items;

/// The type of an integer literal, which takes that of its neighbour.
const ANY_INTEGER: &str = "";

pub struct Value {
    pub text: String,
    ty: String,
    is_compound: bool,
}

impl Value {
    fn simple(text: String, ty: &str) -> Self {
        Self { text, ty: ty.to_owned(), is_compound: false }
    }

    fn compound(text: String, ty: &str) -> Self {
        Self { text, ty: ty.to_owned(), is_compound: true }
    }

    /// C ranks operators differently, so nothing is left to precedence.
    pub fn operand(&self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text.clone() }
    }

    fn common_type<'a>(&'a self, other: &'a Self) -> &'a str {
        if self.ty == ANY_INTEGER { &other.ty } else { &self.ty }
    }
}

pub struct Body<'a> {
    items: &'a Items,
    variables: BTreeMap<String, String>,
}

impl<'a> Body<'a> {
    pub fn new(items: &'a Items) -> Self {
        Self { items, variables: BTreeMap::new() }
    }

    pub fn declare(&mut self, variable: &PatIdent, ty: String) -> anyhow::Result<String> {
        let name = variable.ident.to_string();
        ensure!(ty != ANY_INTEGER, "{name} needs a type, so cast its value");
        let declaration = format!("{}{ty} {name}", if variable.mutability.is_some() { "" } else { "const " });
        ensure!(self.variables.insert(name.clone(), ty).is_none(), "{name} is declared twice");
        Ok(declaration)
    }

    pub fn statements(&mut self, block: &Block) -> anyhow::Result<String> {
        block.stmts.iter().map(|statement| Ok(format!("    {};\n", self.statement(statement)?))).collect()
    }

    fn statement(&mut self, statement: &Stmt) -> anyhow::Result<String> {
        Ok(match statement {
            Stmt::Local(local) => {
                let (Pat::Ident(variable), Some(init)) = (&local.pat, &local.init) else {
                    bail!("a `let` takes one name and a value")
                };
                let value = self.expression(&init.expr)?;
                format!("{} = {}", self.declare(variable, value.ty)?, value.text)
            }
            Stmt::Expr(Expr::Assign(assignment), Some(_)) => {
                let (target, value) =
                    (self.expression(&assignment.left)?, self.expression(&assignment.right)?);
                format!("{} = {}", target.text, value.text)
            }
            Stmt::Expr(Expr::Binary(ExprBinary { left, op: BinOp::MulAssign(_), right, .. }), Some(_)) => {
                format!("{} *= {}", self.expression(left)?.text, self.expression(right)?.text)
            }
            Stmt::Expr(result, None) => format!("return {}", self.expression(result)?.text),
            _ => bail!("a statement is outside the subset"),
        })
    }

    pub fn expression(&self, expression: &Expr) -> anyhow::Result<Value> {
        let float = &self.items.float;
        Ok(match expression {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Float(number) => {
                    let suffix = if float == "f32" { "f" } else { "" };
                    Value::simple(format!("{}{suffix}", number.base10_digits()), float)
                }
                Lit::Int(number) if number.suffix().is_empty() => {
                    let number: u64 = number.base10_parse()?;
                    let text = if number < 0x1000 { number.to_string() } else { format!("{number:#x}u") };
                    Value::simple(text, ANY_INTEGER)
                }
                _ => bail!("a literal is outside the subset"),
            },
            Expr::Path(path) => {
                let name = path.path.require_ident()?.to_string();
                match self.variables.get(&name) {
                    Some(ty) => Value::simple(name, ty),
                    None => Value::simple(self.items.c_name(&name), &self.items.type_of(&name)?),
                }
            }
            Expr::Paren(inner) => self.expression(&inner.expr)?,
            Expr::Unary(unary) => {
                let value = self.expression(&unary.expr)?;
                let operator = match unary.op {
                    UnOp::Neg(_) if value.ty == *float => "-",
                    UnOp::Not(_) if value.ty == "bool" => "!",
                    UnOp::Not(_) if value.ty != ANY_INTEGER => "~",
                    _ => bail!("an operator is outside the subset"),
                };
                Value::compound(format!("{operator}{}", value.operand()), &value.ty)
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Cast(cast) => {
                let (value, ty) = (self.expression(&cast.expr)?, self.items.c_type(&cast.ty)?);
                // Rust saturates where C is undefined, and some devices round wide integers wrongly.
                let is_portable = value.ty != *float && (ty != *float || value.ty == "i32");
                ensure!(is_portable, "a cast from {} to {ty} is outside the subset", value.ty);
                Value::compound(format!("({ty}){}", value.operand()), &ty)
            }
            Expr::If(choice) => {
                let Some((_, otherwise)) = &choice.else_branch else { bail!("an `if` needs an `else`") };
                let (yes, no) = (self.lone_value(&choice.then_branch)?, self.expression(otherwise)?);
                let condition = self.expression(&choice.cond)?.operand();
                Value::compound(
                    format!("{condition} ? {} : {}", yes.operand(), no.operand()),
                    yes.common_type(&no),
                )
            }
            Expr::Block(block) => self.lone_value(&block.block)?,
            Expr::Call(call) => {
                let Expr::Path(path) = &*call.func else { bail!("only a name can be called") };
                let names =
                    Vec::from_iter(path.path.segments.iter().map(|segment| segment.ident.to_string()));
                match &names.join("::")[..] {
                    "Float::from_bits" => self.call(&format!("{float}_from_bits"), &call.args, float)?,
                    name => self.call(&self.items.c_name(name), &call.args, &self.items.type_of(name)?)?,
                }
            }
            Expr::MethodCall(call) => self.method(call)?,
            Expr::Struct(record) => self.record(record)?,
            Expr::Field(access) => {
                let record = self.expression(&access.base)?;
                let found =
                    self.items.fields_of(&record.ty)?.iter().find(|(name, _)| is(&access.member, name));
                let (name, ty) = found.context("there is no such field")?;
                Value::simple(format!("{}.{name}", record.operand()), ty)
            }
            Expr::Index(access) => {
                let table = self.expression(&access.expr)?;
                Value::simple(format!("{}[{}]", table.text, self.expression(&access.index)?.text), &table.ty)
            }
            _ => bail!("an expression is outside the subset"),
        })
    }

    fn lone_value(&self, block: &Block) -> anyhow::Result<Value> {
        let [Stmt::Expr(value, None)] = &block.stmts[..] else { bail!("a branch must be one expression") };
        self.expression(value)
    }

    fn binary(&self, binary: &ExprBinary) -> anyhow::Result<Value> {
        let (left, right) = (self.expression(&binary.left)?, self.expression(&binary.right)?);
        let same = left.common_type(&right);
        let (operator, ty) = match binary.op {
            // Some devices need help to round a quotient.
            BinOp::Div(_) if same == self.items.float => {
                return self.call(&format!("div_{same}"), [&*binary.left, &*binary.right], same);
            }
            BinOp::Shl(_) | BinOp::Shr(_) if left.ty == ANY_INTEGER => {
                bail!("a shifted literal needs a cast")
            }
            BinOp::Add(_) => ("+", same),
            BinOp::Sub(_) => ("-", same),
            BinOp::Mul(_) => ("*", same),
            BinOp::BitAnd(_) => ("&", same),
            BinOp::BitOr(_) => ("|", same),
            BinOp::BitXor(_) => ("^", same),
            BinOp::Shl(_) => ("<<", same),
            BinOp::Shr(_) => (">>", same),
            BinOp::Eq(_) => ("==", "bool"),
            BinOp::Ne(_) => ("!=", "bool"),
            BinOp::Lt(_) => ("<", "bool"),
            BinOp::Le(_) => ("<=", "bool"),
            BinOp::Gt(_) => (">", "bool"),
            BinOp::Ge(_) => (">=", "bool"),
            _ => bail!("an operator is outside the subset"),
        };
        Ok(Value::compound(format!("{} {operator} {}", left.operand(), right.operand()), ty))
    }

    fn method(&self, call: &ExprMethodCall) -> anyhow::Result<Value> {
        let (float, name) = (&self.items.float, call.method.to_string());
        let arguments = std::iter::once(&*call.receiver).chain(&call.args);
        let wrapping = |operator| {
            let (left, right) = (self.expression(&call.receiver)?, self.expression(&call.args[0])?);
            ensure!(left.ty.starts_with('u'), "only unsigned integers wrap in C");
            Ok(Value::compound(format!("{} {operator} {}", left.operand(), right.operand()), &left.ty))
        };
        match name.as_str() {
            "abs" | "sqrt" => self.call(&format!("{name}_{float}"), arguments, float),
            "is_nan" => self.call(&format!("is_nan_{float}"), arguments, "bool"),
            "to_bits" => self.call(&format!("bits_{float}"), arguments, &self.items.bits),
            "mul_add" => self.call(&format!("DEVMATH_FMA_{float}"), arguments, float),
            "wrapping_add" => wrapping("+"),
            "wrapping_sub" => wrapping("-"),
            "wrapping_mul" => wrapping("*"),
            _ => bail!("the method {name} is outside the subset"),
        }
    }

    fn record(&self, record: &ExprStruct) -> anyhow::Result<Value> {
        let ty = self.items.c_name(&record.path.require_ident()?.to_string());
        let values = self.items.fields_of(&ty)?.iter().map(|(name, _)| {
            let field = record.fields.iter().find(|field| is(&field.member, name));
            Ok(&field.with_context(|| format!("{name} has no value"))?.expr)
        });
        self.call(&format!("DEVMATH_MAKE({ty})"), values.collect::<anyhow::Result<Vec<_>>>()?, &ty)
    }

    fn call<'e>(
        &self,
        function: &str,
        arguments: impl IntoIterator<Item = &'e Expr>,
        ty: &str,
    ) -> anyhow::Result<Value> {
        let texts = arguments.into_iter().map(|argument| Ok(self.expression(argument)?.text));
        Ok(Value::simple(
            format!("{function}({})", texts.collect::<anyhow::Result<Vec<_>>>()?.join(", ")),
            ty,
        ))
    }
}

fn is(member: &Member, name: &str) -> bool {
    matches!(member, Member::Named(ident) if ident == name)
}

//! What lowering has to know of a program's nodes: when each is evaluated, with what, and how long its value lives.

use devmath_hal::{BinaryOp, Indexing, Node, Program, Schedule, Value};

use crate::rows::can_pair;

/// How often a node is evaluated.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Once,
    Batch,
    Entry,
}

/// The last use of a value that must outlast its phase.
pub const KEPT: usize = usize::MAX;

/// An operation that is done in the loop of the only one that uses it.
#[derive(Clone, Copy)]
pub struct Pair {
    pub first: BinaryOp,
    /// Whether its result is on the right of the second.
    pub is_mirrored: bool,
    /// Its two inputs, and the other one of the second.
    inputs: [Value; 3],
}

/// The lists have an item for each node.
pub struct Analysis {
    pub phases: Vec<Phase>,
    pub pairs: Vec<Option<Pair>>,
    /// The last node that takes it as an input. A node with none is not evaluated.
    pub last_uses: Vec<Option<usize>>,
    /// The operation and the term, if the program is a scatter with duplicates of the form `y[m] = y[m] op term`.
    pub update: Option<(BinaryOp, Value)>,
}

impl Analysis {
    pub fn of(program: &Program) -> Self {
        let phases = phases(program);
        let update = usual_update(program, &phases);
        let results: Vec<Value> = match update {
            Some((_, term)) => vec![term],
            None => {
                let stored = program.stores().iter().map(|&(_, value)| value);
                stored.chain(program.reductions().iter().map(|&(_, term)| term)).collect()
            }
        };
        let mut last_uses = vec![None; phases.len()];
        results.iter().for_each(|result| last_uses[result.index()] = Some(KEPT));
        let mut analysis = Self { pairs: pairs(program, &phases, &results), phases, last_uses, update };
        for number in (0..program.nodes().len()).rev() {
            if analysis.last_uses[number].is_some() {
                for input in analysis.inputs(program, number) {
                    let used = if analysis.phases[input] == analysis.phases[number] { number } else { KEPT };
                    analysis.last_uses[input] = analysis.last_uses[input].max(Some(used));
                }
            }
        }
        analysis
    }

    /// The nodes whose rows a node's loop reads.
    pub fn inputs(&self, program: &Program, number: usize) -> impl Iterator<Item = usize> + use<> {
        let (node, pair) = (program.nodes()[number].0, self.pairs[number]);
        let own = node.inputs().filter(move |_| pair.is_none());
        own.chain(pair.into_iter().flat_map(|pair| pair.inputs)).map(Value::index)
    }
}

pub fn is_stored(program: &Program, operand: usize) -> bool {
    program.stores().iter().any(|&(stored, _)| stored == operand)
}

fn phases(program: &Program) -> Vec<Phase> {
    let is_grouped = program.schedule() != Schedule::Independent;
    let mut phases: Vec<Phase> = Vec::with_capacity(program.nodes().len());
    for &(node, _) in program.nodes() {
        phases.push(match node {
            Node::Load(operand) if program.operands()[operand].indexing == Indexing::Uniform => Phase::Once,
            Node::Load(operand) if is_grouped && is_stored(program, operand) => Phase::Entry,
            Node::Load(_) | Node::Index => Phase::Batch,
            _ => node.inputs().map(|input| phases[input.index()]).max().unwrap_or(Phase::Once),
        });
    }
    phases
}

fn pairs(program: &Program, phases: &[Phase], results: &[Value]) -> Vec<Option<Pair>> {
    let (nodes, mut uses) = (program.nodes(), vec![0; phases.len()]);
    let used = nodes.iter().flat_map(|(node, _)| node.inputs()).chain(results.iter().copied());
    used.for_each(|value| uses[value.index()] += 1);
    let mut pairs: Vec<Option<Pair>> = Vec::with_capacity(nodes.len());
    for (number, &(node, dtype)) in nodes.iter().enumerate() {
        let with = |inner: Value, other: Value, is_mirrored: bool| {
            let k = inner.index();
            let Node::Binary(first, x, y) = nodes[k].0 else { return None };
            (can_pair(first, dtype) && uses[k] == 1 && phases[k] == phases[number] && pairs[k].is_none())
                .then_some(Pair { first, is_mirrored, inputs: [x, y, other] })
        };
        pairs.push(match node {
            Node::Binary(op, x, y) if can_pair(op, dtype) => with(x, y, false).or_else(|| with(y, x, true)),
            _ => None,
        });
    }
    pairs
}

fn usual_update(program: &Program, phases: &[Phase]) -> Option<(BinaryOp, Value)> {
    let &[(operand, value)] = program.stores() else { return None };
    let node = |value: Value| program.nodes()[value.index()].0;
    let Node::Binary(op, x, y) = node(value) else { return None };
    let commutes = match op {
        BinaryOp::Add | BinaryOp::Mul | BinaryOp::Min | BinaryOp::Max => true,
        BinaryOp::Sub | BinaryOp::Div => false,
        _ => return None,
    };
    let (element, term) = if commutes && node(y) == Node::Load(operand) { (y, x) } else { (x, y) };
    let is_serial = |value: Value| phases[value.index()] == Phase::Entry;
    (node(element) == Node::Load(operand) && is_serial(element) && !is_serial(term)).then_some((op, term))
}

//! Fits the IR to OpenMP.

mod accumulators;
mod descriptive;
mod fallback;
mod joins;
mod lanes;
mod maps;
mod mentions;
mod objects;
mod queues;
mod reductions;
mod schedule;
mod sizes;
mod unsent;
mod variants;

use accomp_host::facts::Facts;
use accomp_mappings::profile::{Feature, Quirk, Simd};

use super::{Adapter, mappings_of};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Options;
use crate::ir::{self, Elementwise, Node, Value};

pub fn adapt<'a>(facts: &Facts<'a>, options: Options, nodes: &mut [Node<'a>], diagnostics: &mut Vec<Diagnostic>) {
    let mut adapter = Adapter { facts, options, diagnostics };
    adapter.route_objects(nodes, &mut Vec::new());
    adapter.fit_to_omp(nodes);
}

impl<'a> Adapter<'_, 'a> {
    fn fit_to_omp(&mut self, nodes: &mut [Node<'a>]) {
        let (facts, capabilities) = (self.facts, self.options.capabilities);
        for node in nodes {
            mappings_of(node).into_iter().flatten().for_each(|mapping| self.respell_for_omp(mapping));
            self.leave_copies_implicit(node);
            if let Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) = node {
                self.send_unsent(compute);
            }
            if let Node::Elementwise(node) = node
                && !self.has_quirk(Quirk::ConstantWithSubscript)
            {
                node.expansion.read_constants_in_place();
            }
            if let Node::Compute(compute) = node {
                if facts.language.is_fortran() && self.has_quirk(Quirk::ConstantWithSubscript) {
                    self.copy_constants(compute);
                }
                if self.has_quirk(Quirk::ConstantCopiedBack) {
                    self.copy_objects_in(compute);
                }
            }
            self.remove_queues(node, "queued");
            self.keep_synchronous(node);
            match node {
                Node::Data(region) => self.fit_to_omp(&mut region.body),
                Node::DeviceView(view) => self.fit_to_omp(&mut view.body),
                Node::Compute(compute) => {
                    let has_sized_lanes = compute.threads.is_some();
                    self.settle_sizes(compute);
                    let lanes = compute.threads.as_ref().map_or(fallback::THREADS.to_owned(), Value::operand);
                    let asking = sizes::chunks_with_lanes(compute);
                    self.run_alone_on_host(compute);
                    self.fit_reductions(compute);
                    ir::loops_mut(&mut compute.body).for_each(|nest| self.settle_tiles(nest));
                    joins::join_loops(facts, capabilities, compute);
                    self.schedule_region(compute, has_sized_lanes);
                    sizes::widen_chunks(compute, &asking, &lanes);
                    self.map_private_arrays(compute);
                    self.start_from_host_in_omp(compute);
                }
                Node::Loop(orphan) => {
                    self.fit_orphans_reductions(orphan);
                    self.settle_tiles(orphan);
                    self.schedule_orphan(orphan);
                }
                Node::Elementwise(Elementwise { compute, takes_lanes, .. }) => {
                    self.settle_sizes(compute);
                    compute.is_descriptive = capabilities.has(Feature::Loop)
                        && !descriptive::may_call_directives(facts, compute.site.statements);
                    *takes_lanes = capabilities.simd == Simd::Needed;
                }
                Node::Residence(residence) => residence.procedures.iter().for_each(|it| self.check_variant(it)),
                _ => {}
            }
        }
    }
}

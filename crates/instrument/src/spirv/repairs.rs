//! Undoes two things that llvm-spirv does to a program on its way to SPIR-V.

use foldhash::HashMap;
use rspirv::dr::Operand;
use rspirv::spirv::{Op, OpenclStd100Op};

use super::Kernel;
use super::module::{body, id};

impl Kernel {
    /// A product that the compiler may fuse becomes `mad`, which some drivers never fuse, though
    /// they do when they compile the source. Unlike a `mad` of the program's, it has no name.
    pub fn fuse_products(&mut self) {
        let [mad, fma] = [OpenclStd100Op::mad, OpenclStd100Op::fma]
            .map(|it| Operand::LiteralExtInstInteger(it as u32));
        for call in self.module.module.functions.iter_mut().flat_map(|it| it.all_inst_iter_mut()) {
            let is_named = call.result_id.is_some_and(|it| self.module.names.contains_key(&it));
            if call.class.opcode == Op::ExtInst && call.operands.get(1) == Some(&mad) && !is_named {
                call.operands[1] = fma.clone();
            }
        }
    }

    /// Events are passed by a generic pointer, which SPIR 1.2 does not have.
    pub fn keep_events_private(&mut self) {
        for function in &mut self.module.module.functions {
            let casts = body(function).filter(|it| it.class.opcode == Op::PtrCastToGeneric);
            let casts: HashMap<_, _> = casts.map(|it| (it.result_id, id(it, 0))).collect();
            for wait in
                function.all_inst_iter_mut().filter(|it| it.class.opcode == Op::GroupWaitEvents)
            {
                if let Some(&private) = casts.get(&Some(id(wait, 2))) {
                    wait.operands[2] = Operand::IdRef(private);
                }
            }
        }
    }
}

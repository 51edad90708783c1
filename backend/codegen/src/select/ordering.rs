//! The waits and cache controls that order memory.

use super::Selector;
use crate::mir::{self, Counters, Inst, Memory};
use wavec_ir::{Access, Op, Ordering, Orders, Scope, Value};
use wavec_target::{CacheRule, Coherence, Feature, Flags, Opcode, Unit};

impl Selector<'_> {
    /// The rule for global memory at `scope`; there is none within one wave.
    fn rule(&self, scope: Scope) -> Option<&'static CacheRule> {
        let coherence = match scope {
            Scope::SingleThread | Scope::Wavefront => return None,
            Scope::Workgroup if self.cx.target.has(Feature::TgSplit) => Coherence::SplitWorkgroup,
            Scope::Workgroup => Coherence::Workgroup,
            Scope::Agent => Coherence::Agent,
            Scope::System => Coherence::System,
        };
        Some(self.cx.target.cache_rule(coherence))
    }

    /// Gives the access just appended the cache bits that its scope or volatility needs.
    pub(super) fn set_cache_bits(
        &mut self,
        access: Access,
        unit: Unit,
        bits: fn(&CacheRule) -> Flags,
    ) {
        if access.is_simple() || unit == Unit::Lds {
            return;
        }
        let atomic = self.rule(access.scope).filter(|_| access.ordering >= Ordering::Monotonic);
        let volatile = access.volatile.then(|| self.cx.target.cache_rule(Coherence::Volatile));
        for rule in atomic.into_iter().chain(volatile) {
            self.b.last().mods.flags |= bits(rule);
        }
    }

    /// What an access on `unit` orders: whether global memory, and whether LDS.
    fn ordered_memory(access: Access, unit: Option<Unit>) -> (bool, bool) {
        match (access.orders, unit) {
            (Orders::Local, _) | (Orders::OwnSpace, Some(Unit::Lds)) => (false, true),
            (Orders::Global, _) | (Orders::OwnSpace, Some(Unit::Global)) => (true, false),
            _ => (true, true),
        }
    }

    fn wait(&mut self, counters: Counters) {
        self.b.push(Inst::new(mir::Op::Wait(counters), &[], &[]));
    }

    /// Lets earlier accesses finish, as far as the scope needs.
    fn drain(&mut self, access: Access, unit: Option<Unit>) {
        let (global, local) = Self::ordered_memory(access, unit);
        let rule = self.rule(access.scope);
        let vector = global && rule.is_some_and(|rule| rule.waits);
        self.wait(Counters {
            vector_loads: vector,
            vector_stores: vector,
            local: local && rule.is_some(),
        });
    }

    fn maintain_caches(
        &mut self,
        access: Access,
        unit: Option<Unit>,
        steps: fn(&CacheRule) -> &'static [Opcode],
    ) {
        let rule = self.rule(access.scope).filter(|_| Self::ordered_memory(access, unit).0);
        let Some(rule) = rule else { return };
        for &opcode in steps(rule) {
            self.b.push(Inst::machine(opcode, &[], &[]));
            self.b.last().mods.flags = rule.maintenance;
            self.b.last().memory = Memory::Ordered;
        }
    }

    /// Sends dirty lines on their way. They have arrived only after a [`Self::drain`].
    fn write_back(&mut self, access: Access, unit: Option<Unit>) {
        self.maintain_caches(access, unit, |rule| rule.write_back);
    }

    /// Keeps later loads from finding stale lines.
    fn invalidate(&mut self, access: Access, unit: Option<Unit>) {
        self.maintain_caches(access, unit, |rule| rule.invalidate);
    }

    /// An access to private memory needs no order: no other thread can see it.
    fn is_shared(unit: Unit) -> bool {
        !matches!(unit, Unit::Buffer | Unit::Scratch)
    }

    /// Only its own work-group can see an access to LDS, whatever scope that states.
    fn within_reach(access: Access, unit: Unit) -> Access {
        match (unit, access.scope) {
            (Unit::Lds, Scope::Agent | Scope::System) => {
                Access { scope: Scope::Workgroup, ..access }
            }
            _ => access,
        }
    }

    /// Gives the plain access just appended the bits that keep it out of the caches, if `value` asks.
    #[inline]
    pub(super) fn set_reuse_hint(
        &mut self,
        value: Value,
        access: Access,
        unit: Unit,
        bits: fn(&CacheRule) -> Flags,
    ) {
        if self.body[value].flags.has(wavec_ir::Flags::NONTEMPORAL)
            && access.is_simple()
            && unit != Unit::Lds
        {
            self.b.last().mods.flags |= bits(self.cx.target.cache_rule(Coherence::Nontemporal));
        }
    }

    #[inline]
    pub(super) fn before_access(&mut self, value: Value, access: Access, unit: Unit) {
        if access.ordering.releases() && Self::is_shared(unit) {
            let access = Self::within_reach(access, unit);
            if !matches!(self.body[value].op, Op::Load(_)) {
                self.write_back(access, Some(unit));
            }
            self.drain(access, Some(unit));
        }
    }

    #[inline]
    pub(super) fn after_access(&mut self, value: Value, access: Access, unit: Unit) {
        let op = self.body[value].op;
        let stores = matches!(op, Op::Store(_));
        if access.volatile && unit != Unit::Lds && (stores || matches!(op, Op::Load(_))) {
            self.finish_volatile(stores);
        }
        if access.ordering.acquires() && !stores && Self::is_shared(unit) {
            let access = Self::within_reach(access, unit);
            self.drain(access, Some(unit));
            self.invalidate(access, Some(unit));
        }
    }

    /// Lets a volatile access finish before the next begins.
    pub(super) fn finish_volatile(&mut self, stores: bool) {
        let waits = self.cx.target.cache_rule(Coherence::Volatile).waits;
        self.wait(Counters {
            vector_loads: waits && !stores,
            vector_stores: waits && stores,
            local: false,
        });
    }

    pub(super) fn fence(&mut self, access: Access) {
        if access.ordering.releases() {
            self.write_back(access, None);
        }
        self.drain(access, None);
        if access.ordering.acquires() {
            self.invalidate(access, None);
        }
    }
}

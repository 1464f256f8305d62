//! What a study is given while it loads and prepares, and the bill that it runs up.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::rc::Rc;
use std::time::Instant;

use glam::UVec2;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::gpu::{Account, Defines, Gpu, Graphics, Pipeline, Shaders, StoredModule};
use crate::{Result, disk_cache};

/// The means of one-time work. Its time becomes `prepare_ms`, and the device memory that it keeps `gpu_bytes`.
pub struct Setup<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// The variant's shaders.
    pub shaders: &'a Shaders,
    /// The size of every target that the technique will draw into. A reference is prepared apart, and larger.
    pub size: UVec2,
    /// The one of [`Study::DEBUG_VIEWS`](super::Study::DEBUG_VIEWS) that the viewer shows.
    pub debug_view: Option<&'a str>,
    cache: &'a Cache,
    bill: RefCell<Bill>,
    /// Time inside [`Setup::shared`], which is on other bills.
    shared_ms: Cell<f64>,
}

/// What some one-time work cost, and which shared work it used.
#[derive(Clone, Default)]
pub(crate) struct Bill {
    pub account: Account,
    ms: f64,
    reports: Vec<(&'static str, f64)>,
    shared: Vec<Rc<Shared>>,
}

struct Shared {
    key: String,
    value: Rc<dyn Any>,
    shaders: Shaders,
    bill: Bill,
}

/// Work that variants and cases share.
#[derive(Default)]
pub(crate) struct Cache(RefCell<Vec<Rc<Shared>>>);

impl Cache {
    /// Runs `work`, and returns what it made with its bill.
    pub fn bill<T>(
        &self,
        gpu: &Gpu,
        shaders: &Shaders,
        size: UVec2,
        debug_view: Option<&str>,
        work: impl FnOnce(&Setup<'_>) -> Result<T>,
    ) -> Result<(T, Bill)> {
        let setup = Setup {
            gpu,
            shaders,
            size,
            debug_view,
            cache: self,
            bill: RefCell::default(),
            shared_ms: Cell::new(0.0),
        };
        let (account, start) = (Account::default(), Instant::now());
        let value = gpu.charging(&account, || gpu.compiling_in_parallel(|| work(&setup)))?;
        let ms = start.elapsed().as_secs_f64() * 1e3 - setup.shared_ms.get();
        Ok((value, Bill { account, ms, ..setup.bill.into_inner() }))
    }

    /// Frees what no living bill names.
    pub fn forget_unused(&self) {
        self.0.borrow_mut().retain(|shared| Rc::strong_count(shared) > 1);
    }

    /// Forgets all that holds device memory, so that whoever asks for it next makes it again.
    pub fn forget_device_memory(&self) {
        self.0.borrow_mut().retain(|shared| !shared.bill.holds_device_memory());
    }
}

impl Bill {
    pub fn holds_device_memory(&self) -> bool {
        self.account.bytes() > 0 || self.shared.iter().any(|shared| shared.bill.account.bytes() > 0)
    }

    fn share(&mut self, shared: &Rc<Shared>) {
        if !self.shared.iter().any(|known| Rc::ptr_eq(known, shared)) {
            shared.bill.shared.iter().for_each(|inner| self.share(inner));
            self.shared.push(shared.clone());
        }
    }

    /// `gpu_bytes`, `prepare_ms` and what was reported, over several bills. Shared work counts once.
    pub fn total(bills: &[&Self]) -> Vec<(&'static str, f64)> {
        let mut all = Self::default();
        bills.iter().flat_map(|bill| &bill.shared).for_each(|shared| all.share(shared));
        let mut total = indexmap::IndexMap::new();
        for bill in bills.iter().copied().chain(all.shared.iter().map(|shared| &shared.bill)) {
            let costs = [("gpu_bytes", bill.account.bytes() as f64), ("prepare_ms", bill.ms)];
            for &(name, amount) in costs.iter().chain(&bill.reports) {
                *total.entry(name).or_insert(0.0) += amount;
            }
        }
        total.into_iter().collect()
    }
}

impl Setup<'_> {
    /// Compiles a graphics pipeline from the variant's shaders.
    pub fn graphics(&self, desc: &Graphics<'_>) -> Result<Pipeline> {
        Pipeline::graphics(self.gpu, self.shaders, desc)
    }

    /// Compiles a compute pipeline from the variant's shaders.
    pub fn compute(&self, shader: &str, defines: &Defines) -> Result<Pipeline> {
        Pipeline::compute(self.gpu, self.shaders, shader, defines)
    }

    /// Adds to a column of the variant's row, such as `atlas_bytes` or `bake_ms`.
    pub fn report(&self, column: &'static str, amount: f64) {
        self.bill.borrow_mut().reports.push((column, amount));
    }

    /// Makes something once for all the variants and cases that ask with the same `key`, such as a baked atlas.
    ///
    /// Each of them is billed its whole time, memory and reports, as if it had made it. `key` must hold all that the
    /// result depends on, but for shaders: it is made again where those that it compiled differ.
    ///
    /// A result that holds device memory is made again for each timed copy of the variants, so that it does not stay in
    /// one place. So keep slow work on the host, in a `shared` of its own, and upload from that.
    pub fn shared<T: Any>(
        &self,
        key: impl Debug,
        make: impl FnOnce(&Setup<'_>) -> Result<T>,
    ) -> Result<Rc<T>> {
        let (key, start) = (format!("{key:?}"), Instant::now());
        let fits = |shared: &&Rc<Shared>| {
            shared.key == key && shared.value.is::<T>() && shared.shaders.agrees_with(self.shaders)
        };
        let known = self.cache.0.borrow().iter().find(fits).cloned();
        let shared = match known {
            Some(shared) => shared,
            None => {
                let shaders = Shaders {
                    show_overdraw: false,
                    read: RefCell::default(),
                    modules: RefCell::default(),
                    ..self.shaders.clone()
                };
                let (value, bill) = self.cache.bill(self.gpu, &shaders, self.size, None, make)?;
                let shared = Rc::new(Shared { key, value: Rc::new(value), shaders, bill });
                self.cache.0.borrow_mut().push(shared.clone());
                shared
            }
        };
        self.shaders.read.borrow_mut().extend(shared.shaders.read.borrow().clone());
        self.shaders.modules.borrow_mut().extend(shared.shaders.modules.borrow().clone());
        self.bill.borrow_mut().share(&shared);
        self.shared_ms.update(|ms| ms + start.elapsed().as_secs_f64() * 1e3);
        Ok(shared.value.clone().downcast().expect("the type was checked"))
    }

    /// The same for a result on the host, which is also kept between runs. So `key` must hold the contents of any file
    /// that it comes from. Of what `make` reports, `columns` are kept with it.
    pub(crate) fn stored<T: Any + Serialize + DeserializeOwned>(
        &self,
        key: impl Debug,
        columns: &[&'static str],
        make: impl FnOnce(&Setup<'_>) -> Result<T>,
    ) -> Result<Rc<T>> {
        self.shared(&key, |setup| {
            let Shaders { folder, defines, .. } = setup.shaders;
            let whole_key =
                (&*disk_cache::PROGRAM, self.gpu.info(), std::any::type_name::<T>(), &key, folder, defines);
            let entry = disk_cache::Entry::new(format!("{whole_key:?}"));
            let stored = entry.read::<(Vec<StoredModule>, Vec<f64>, T)>();
            if let Some((_, amounts, value)) = stored.filter(|(modules, ..)| setup.shaders.reuse(modules)) {
                columns.iter().zip(amounts).for_each(|(column, amount)| setup.report(column, amount));
                return Ok(value);
            }
            let (value, totals) = (make(setup)?, Bill::total(&[&setup.bill.borrow()]));
            let total =
                |column| totals.iter().find(|(known, _)| known == column).map_or(0.0, |(_, amount)| *amount);
            entry.write(&(setup.shaders.stored_modules(), Vec::from_iter(columns.iter().map(total)), &value));
            Ok(value)
        })
    }
}

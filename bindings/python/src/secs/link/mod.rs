//! `tercet.hsms`: each operation once, as a call that either Python form can finish.

mod call;
mod convert;
mod endpoint;
mod equipment;
mod host;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<call::Bell>()?;
    module.add_class::<call::Call>()?;
    module.add_class::<convert::Handle>()?;
    module.add_class::<endpoint::Endpoint>()?;
    module.add_class::<equipment::EquipmentCalls>()?;
    module.add_class::<equipment::PyModel>()?;
    module.add_class::<host::HostCalls>()?;
    module.add("STOCK_MODEL", tercet_hsms::gem::Model::STOCK_TOML)
}

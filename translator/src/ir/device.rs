//! Starting, stopping and choosing a device.

use super::{Site, Value};

#[derive(Debug)]
pub struct DeviceControl<'a> {
    pub site: Site<'a>,
    pub condition: Option<Value>,
    /// What becomes the current device.
    pub selects: Option<Selection>,
    /// The queue that becomes the default one.
    pub default_queue: Option<Value>,
}

#[derive(Debug)]
pub enum Selection {
    Host,
    /// The device with this number, or else the one that was current last.
    Device(Option<Value>),
    /// The current one stays, and the entered data leaves the device with this number, or else all of them.
    ShutDown(Option<Value>),
}

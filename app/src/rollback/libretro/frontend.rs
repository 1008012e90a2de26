//! The callbacks that a core is given. They carry no context, so what they share is a static.
//!
//! Anything not answered here is refused, which includes all that would tie a game to one machine:
//! the wall clock's frame time, a sound thread, the graphics card, the user's name and language.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::sync::LazyLock;
use std::{ptr, slice};

use farcouch_rollback::MAX_SEATS;
use parking_lot::{Mutex, MutexGuard};

use super::abi::{self, call};
use super::protocol::{CoreOption, Picture, PixelFormat};

/// The widest and tallest picture taken, in pixels.
const MAX_PICTURE_SIDE: c_uint = 4096;

#[derive(Default)]
pub struct Frontend {
    pub system_folder: CString,
    pub save_folder: CString,
    /// The player's settings, by key.
    pub chosen: BTreeMap<String, String>,
    /// The core's options, and their values in the form that it is lent.
    pub options: BTreeMap<String, (CoreOption, CString)>,
    /// The device that puts four pads on the second port, if the core has one.
    pub multitap: Option<c_uint>,
    pub wants_graphics_card: bool,
    pub av: abi::AvInfo,
    pub pads: [u16; MAX_SEATS as usize],
    pub picture: Picture,
    pub samples: Vec<[i16; 2]>,
    format: PixelFormat,
}

/// Must not be held across a call into the core.
pub fn frontend() -> MutexGuard<'static, Frontend> {
    static FRONTEND: LazyLock<Mutex<Frontend>> = LazyLock::new(Mutex::default);
    FRONTEND.lock()
}

impl Frontend {
    /// `declaration` reads "Title; default|other|another".
    fn declare(&mut self, key: String, declaration: &str) {
        let Some((title, values)) = declaration.split_once("; ") else { return };
        let values: Vec<String> = values.split('|').map(Into::into).collect();
        // Only the core's own values reach it, so a replay cannot hand it a path.
        let value = self
            .chosen
            .get(&key)
            .filter(|chosen| values.contains(chosen))
            .unwrap_or(&values[0])
            .clone();
        let lent = CString::new(value.clone()).expect("it was cut from a C string");
        // The core may still hold the value of an option that it declares again.
        self.options
            .entry(key.clone())
            .or_insert((CoreOption { key, title: title.into(), values, value }, lent));
    }
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}

/// # Safety
/// `data` is null or points to what libretro defines for `request`.
pub unsafe extern "C" fn environment(request: c_uint, data: *mut c_void) -> bool {
    if data.is_null() {
        return request == call::GET_INPUT_BITMASKS;
    }
    let mut frontend = frontend();
    // SAFETY: each arm casts to the type of its request. Lists end with a null entry, and the
    // strings that we lend live as long as the process.
    unsafe {
        match request {
            call::GET_CAN_DUPE | call::GET_INPUT_BITMASKS => *data.cast() = true,
            call::GET_VARIABLE_UPDATE => *data.cast() = false,
            call::GET_SAVESTATE_CONTEXT => *data.cast() = abi::SAVESTATE_CONTEXT_ROLLBACK_NETPLAY,
            call::GET_SYSTEM_DIRECTORY => *data.cast() = frontend.system_folder.as_ptr(),
            call::GET_SAVE_DIRECTORY => *data.cast() = frontend.save_folder.as_ptr(),
            call::SET_SYSTEM_AV_INFO => frontend.av = *data.cast(),
            call::SET_GEOMETRY => frontend.av.geometry = *data.cast(),
            call::SET_PIXEL_FORMAT => match *data.cast::<c_uint>() {
                0 => frontend.format = PixelFormat::Rgb555,
                1 => frontend.format = PixelFormat::Rgb888,
                2 => frontend.format = PixelFormat::Rgb565,
                _ => return false,
            },
            call::SET_VARIABLES => {
                let variables = (0..).map(|index| &*data.cast::<abi::Variable>().add(index));
                for variable in variables.take_while(|variable| !variable.key.is_null()) {
                    frontend.declare(text(variable.key), &text(variable.value));
                }
            }
            call::GET_VARIABLE => {
                let variable = &mut *data.cast::<abi::Variable>();
                let option = frontend.options.get(&text(variable.key));
                variable.value = option.map_or(ptr::null(), |(_, value)| value.as_ptr());
                return option.is_some();
            }
            call::SET_CONTROLLER_INFO => {
                let ports = (0..).map(|index| &*data.cast::<abi::ControllerInfo>().add(index));
                let second = ports.take_while(|port| !port.types.is_null()).nth(1);
                let mut devices = second
                    .into_iter()
                    .flat_map(|port| slice::from_raw_parts(port.types, port.count as usize));
                frontend.multitap =
                    devices.find(|device| text(device.name) == "Multitap").map(|device| device.id);
            }
            call::SET_HW_RENDER => {
                frontend.wants_graphics_card = true;
                return false;
            }
            _ => return false,
        }
    }
    true
}

/// # Safety
/// `data` is null, which repeats the last picture, or holds `height` rows that are `pitch` apart.
pub unsafe extern "C" fn video_refresh(
    data: *const u8,
    width: c_uint,
    height: c_uint,
    pitch: usize,
) {
    if data.is_null() || width.max(height) > MAX_PICTURE_SIDE {
        return;
    }
    let frontend = &mut *frontend();
    let (width, height) = (width as usize, height as usize);
    let mut pixels = Vec::from(std::mem::take(&mut frontend.picture.pixels));
    pixels.clear();
    for row in 0..height {
        // SAFETY: the caller's promise.
        pixels.extend_from_slice(unsafe {
            slice::from_raw_parts(data.add(row * pitch), width * frontend.format.size())
        });
    }
    let aspect = frontend.av.geometry.aspect_ratio;
    frontend.picture =
        Picture { size: [width, height], aspect, format: frontend.format, pixels: pixels.into() };
}

pub extern "C" fn audio_sample(left: i16, right: i16) {
    frontend().samples.push([left, right]);
}

/// # Safety
/// `samples` is null or holds `count` pairs.
pub unsafe extern "C" fn audio_sample_batch(samples: *const [i16; 2], count: usize) -> usize {
    if !samples.is_null() {
        // SAFETY: the caller's promise.
        frontend().samples.extend_from_slice(unsafe { slice::from_raw_parts(samples, count) });
    }
    count
}

pub extern "C" fn input_poll() {}

pub extern "C" fn input_state(port: c_uint, device: c_uint, index: c_uint, button: c_uint) -> i16 {
    // Some cores number a multitap's pads by port and others by index.
    let pad = frontend().pads.get(port.saturating_add(index) as usize).copied().unwrap_or(0);
    match (device & abi::DEVICE_MASK, button) {
        (abi::DEVICE_JOYPAD, abi::JOYPAD_MASK) => pad.cast_signed(),
        (abi::DEVICE_JOYPAD, 0..16) => (pad >> button & 1).cast_signed(),
        _ => 0,
    }
}

//! The part of libretro's C interface that we use, with its numbers and layouts.

use std::ffi::{c_char, c_uint, c_void};

pub const API_VERSION: c_uint = 1;

pub const DEVICE_JOYPAD: c_uint = 1;
/// The low byte of a device is its base type.
pub const DEVICE_MASK: c_uint = 0xFF;
/// Asks for all of a joypad's buttons at once.
pub const JOYPAD_MASK: c_uint = 256;

pub const MEMORY_SAVE_RAM: c_uint = 0;
pub const MEMORY_RTC: c_uint = 1;
pub const MEMORY_SYSTEM_RAM: c_uint = 2;

pub const SAVESTATE_CONTEXT_ROLLBACK_NETPLAY: c_uint = 3;

/// Calls to the environment callback.
pub mod call {
    use std::ffi::c_uint;

    const EXPERIMENTAL: c_uint = 0x10000;

    pub const GET_CAN_DUPE: c_uint = 3;
    pub const GET_SYSTEM_DIRECTORY: c_uint = 9;
    pub const SET_PIXEL_FORMAT: c_uint = 10;
    pub const SET_HW_RENDER: c_uint = 14;
    pub const GET_VARIABLE: c_uint = 15;
    pub const SET_VARIABLES: c_uint = 16;
    pub const GET_VARIABLE_UPDATE: c_uint = 17;
    pub const GET_SAVE_DIRECTORY: c_uint = 31;
    pub const SET_SYSTEM_AV_INFO: c_uint = 32;
    pub const SET_CONTROLLER_INFO: c_uint = 35;
    pub const SET_GEOMETRY: c_uint = 37;
    pub const GET_INPUT_BITMASKS: c_uint = 51 | EXPERIMENTAL;
    pub const GET_SAVESTATE_CONTEXT: c_uint = 72 | EXPERIMENTAL;
}

pub type Environment = unsafe extern "C" fn(c_uint, *mut c_void) -> bool;
pub type VideoRefresh = unsafe extern "C" fn(*const u8, c_uint, c_uint, usize);
pub type AudioSample = extern "C" fn(i16, i16);
pub type AudioSampleBatch = unsafe extern "C" fn(*const [i16; 2], usize) -> usize;
pub type InputPoll = extern "C" fn();
pub type InputState = extern "C" fn(c_uint, c_uint, c_uint, c_uint) -> i16;

#[repr(C)]
#[derive(Default)]
pub struct SystemInfo {
    pub library_name: *const c_char,
    pub library_version: *const c_char,
    pub valid_extensions: *const c_char,
    pub need_fullpath: bool,
    pub block_extract: bool,
}

#[repr(C)]
pub struct GameInfo {
    pub path: *const c_char,
    pub data: *const u8,
    pub size: usize,
    pub meta: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    pub base_size: [c_uint; 2],
    pub max_size: [c_uint; 2],
    pub aspect_ratio: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct AvInfo {
    pub geometry: Geometry,
    pub fps: f64,
    pub sample_rate: f64,
}

#[repr(C)]
pub struct Variable {
    pub key: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
pub struct ControllerInfo {
    pub types: *const ControllerDescription,
    pub count: c_uint,
}

#[repr(C)]
pub struct ControllerDescription {
    pub name: *const c_char,
    pub id: c_uint,
}

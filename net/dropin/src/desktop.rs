//! What a Windows program expects of a library that holds up its thread. Elsewhere it does nothing.

#![allow(unsafe_code, reason = "these are calls to Windows")]

use std::fmt::Display;

#[cfg(windows)]
use windows_sys::Win32::UI::WindowsAndMessaging as windows;

/// Tells the player why netplay cannot start. A Windows program has no standard error to read.
pub fn alert(cause: impl Display) {
    crate::c::complain(&cause);
    #[cfg(windows)]
    {
        let text: Vec<_> = format!("Netplay cannot start: {cause}.\0").encode_utf16().collect();
        let (owner, title) = (std::ptr::null_mut(), windows_sys::w!("Farcouch"));
        // SAFETY: both strings end in a NUL, and outlive the call.
        unsafe { windows::MessageBoxW(owner, text.as_ptr(), title, windows::MB_ICONWARNING) };
    }
}

/// Serves the calling thread's windows. Says whether the program means to go on.
pub fn serve_windows() -> bool {
    #[cfg(windows)]
    // SAFETY: `message` is plain data, which Windows fills before it is read.
    unsafe {
        let mut message = windows::MSG::default();
        let any = std::ptr::null_mut();
        while windows::PeekMessageW(&mut message, any, 0, 0, windows::PM_REMOVE) != 0 {
            if message.message == windows::WM_QUIT {
                // The emulator's own loop must see it too.
                windows::PostQuitMessage(message.wParam as i32);
                return false;
            }
            windows::TranslateMessage(&message);
            windows::DispatchMessageW(&message);
        }
    }
    true
}

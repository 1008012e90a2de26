; Tag for the Game Boy: the players share one pad, and every input so far scrolls a pattern.

        .equ TALLY, 0xC000

        .org 0x100
        jp reset
        .org 0x104
        .byte 0xCE, 0xED, 0x66, 0x66    ; emulators know a cartridge by these
        .org 0x134
        .ascii "TAG"

        .org 0x150
reset:  di
        ld sp, 0xFFFE
        call blank                      ; the screen stays on, so draw between two frames
        ld hl, 0x8000
        ld a, 0x0F
tile:   ldi (hl), a
        add a, 37
        bit 4, l
        jr z, tile
        ld a, 0xE4
        ldh (0x47), a
        xor a
        ld (TALLY), a

frame:  call blank
        ld a, 0x20                      ; directions
        call read
        swap a
        ld b, a
        ld a, 0x10                      ; buttons
        call read
        or b
        ld hl, TALLY
        rlc (hl)
        add a, (hl)
        ld (hl), a
        ldh (0x43), a
        rrca
        rrca
        rrca
        ldh (0x42), a
        jr frame

read:   ldh (0), a
        ldh a, (0)
        ldh a, (0)
        cpl
        and 15
        ret

; Waits for the start of the next vertical blank.
blank:  ldh a, (0x44)
        cp 143
        jr nz, blank
last:   ldh a, (0x44)
        cp 144
        jr nz, last
        ret

        .org 0x7FFF
        .byte 0

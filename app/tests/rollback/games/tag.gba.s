@ Tag for the Game Boy Advance: the players share one pad, and steer a pen whose colour is made of
@ every input so far. Its trail stays on the screen.

        b reset
        .org 0xA0
        .ascii "TAG"
        .org 0xB2
        .byte 0x96                      @ emulators know a cartridge by this

        .org 0xC0
reset:  mov r0, #0x04000000             @ registers
        ldr r1, =0x0403                 @ a bitmap
        strh r1, [r0]
        mov r2, #0x06000000             @ its pixels
        add r3, r0, #0x130              @ the pad
        mov r4, #0                      @ the tally
        ldr r5, =80 * 240 + 120         @ the pen

        mov r1, #8                      @ the vertical blank wakes the processor
        strh r1, [r0, #4]
        add r6, r0, #0x200
        mov r7, #1
        strh r7, [r6]

frame:  strh r7, [r6, #2]
        swi 0x020000                    @ halt

        ldrh r1, [r3]                   @ a pressed button reads 0
        add r4, r1, r4, ror #31
        tst r1, #0x10
        addeq r5, r5, #1
        tst r1, #0x20
        subeq r5, r5, #1
        tst r1, #0x40
        subeq r5, r5, #240
        tst r1, #0x80
        addeq r5, r5, #240
        mov r1, r5, lsl #17
        mov r1, r1, lsr #16
        strh r4, [r2, r1]
        b frame

        .pool
        .org 0x1000

; Tag for the Super NES: each player slides a black bar over a colour made of every input so far.

tally   = $00                   ; two bytes
places  = $02                   ; two bytes for each player

        .p816
        .org $8000

reset:  sei
        clc
        xce
        rep #$10
        .i16
        ldx #$1FFF
        txs
clear:  stz 0,x
        dex
        bpl clear
        ldx #$33
blank:  stz $2100,x
        dex
        bne blank
        lda #160
        sta places+2
        lda #$A0                ; both windows count for colour...
        sta $2125
        lda #$80                ; ...which is black inside them
        sta $2130
        lda #$0F
        sta $2100
        lda #$81                ; an interrupt each frame, and pads read by the console
        sta $4200
idle:   wai
        bra idle

frame:  lda $4210
        stz $2121
        lda tally
        sta $2122
        lda tally+1
        sta $2122
        ldx #200                ; the console takes a moment to begin reading the pads
pause:  dex
        bne pause
busy:   lda $4212
        lsr
        bcs busy
        jsr steer
        ldx #2
        jsr steer
        rti

; Reads the pad at offset X and moves its bar.
steer:  rep #$20
        .a16
        lda tally
        cmp #$8000
        rol
        adc $4218,x
        sta tally
        sep #$20
        .a8
        lda $4219,x
        lsr
        bcc :+
        inc places,x
:       lsr
        bcc :+
        dec places,x
:       lda places,x
        sta $2126,x
        ora #15
        sta $2127,x
        rts

        .res $FFC0 - *
        .byte "TAG                  "
        .byte $20, 0, 5, 0, 1, 0, 0     ; LoROM, 32 kB, no save, America
        .word $FFFF, 0
        .res $FFEA - *
        .word frame
        .res $FFFC - *
        .word reset, 0

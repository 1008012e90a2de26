; Tag for the NES: each player steers a face. A third one jumps about by every input so far, so two
; pictures are equal only if their whole games were.

sprites = $0200                 ; y, tile, attributes, x
held    = $00
tally   = $01                   ; two bytes

        .byte "NES", $1A, 1, 1
        .res 10
        .org $C000

reset:  sei
        ldx #$FF
        txs
        ldy #3
warm:   bit $2002               ; the picture unit ignores writes for two frames
        bpl warm
        dey
        bne warm

        lda #$3F
        sta $2006
        sty $2006
paint:  lda colours,y
        sta $2007
        iny
        cpy #32
        bne paint

        lda #$FF
hide:   sta sprites,x
        dex
        bne hide
        stx tally
        stx tally+1
        ldx #11
place:  lda faces,x
        sta sprites,x
        dex
        bpl place

        lda #1                  ; one square wave
        sta $4015
        lda #8
        sta $4001
        sta $4003
        lda #$80                ; an interrupt each frame
        sta $2000
        lda #$14                ; show sprites
        sta $2001
idle:   jmp idle

frame:  lda #>sprites
        sta $4014
        ldy #1
        sty $4016
        dey
        sty $4016
        ldx #0
        jsr steer
        iny
        ldx #4
        jsr steer
        lda tally
        sta sprites+11
        lda tally+1
        and #$7F
        sta sprites+8
        lda sprites+3           ; the second player's A plays a note, pitched by the first one's place
        sta $4002
        lda held
        and #$08
        ora #$B0
        sta $4000
        rti

; Reads pad Y and moves the sprite at offset X.
steer:  lda #1
        sta held
read:   lda $4016,y
        lsr
        rol held
        bcc read
        lda held
        beq done
        clc
        adc tally
        cmp #$80
        rol
        sta tally
        adc tally+1
        sta tally+1
        lsr held
        bcc :+
        inc sprites+3,x
:       lsr held
        bcc :+
        dec sprites+3,x
:       lsr held
        bcc :+
        inc sprites,x
:       lsr held
        bcc done
        dec sprites,x
done:   rts

faces:  .byte 120, 1, 0, 80,  120, 1, 1, 168,  0, 1, 2, 0
colours:
        .res 16, $0C
        .byte $0C, $28, 0, 0,  $0C, $25, 0, 0,  $0C, $30, 0, 0,  $0C, 0, 0, 0

        .res $FFFA - *
        .word frame, reset, reset

        .reloc                  ; tiles: a blank and a face
        .res 16
        .byte $3C, $7E, $DB, $FF, $BD, $C3, $7E, $3C
        .res $2000 - 24

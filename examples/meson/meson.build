project('digits', 'c')

digits = custom_target(
  'digits',
  input: '../digits/digits.pb',
  output: ['digits.o', 'digits.h'],
  depfile: 'digits.d',
  command: [
    find_program('ingot', native: true), 'compile', '@INPUT@',
    '--feed', 'image=batch,8,8,1', '--fetch', 'probabilities',
    '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@',
  ],
)

libm = meson.get_compiler('c').find_library('m', required: false)
executable('read_digits', '../digits/main.c', digits, dependencies: libm)

test('scripts', find_program('checks_test.py'))

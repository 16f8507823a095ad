#:mute
#:def clause(name, value)
  #:if value is not None
    #:set text = name + '(' + value.strip('[]') + ') '
  #:else
    #:set text = ''
  #:endif
  $:text
#:enddef
#:def GPU_LOOP(collapse=None, private=None, reduction=None, op='+', copy=None)
  #:assert collapse is None or isinstance(collapse, int)
  #:set parts = [clause('private', private).strip('\n'), clause('copy', copy).strip('\n')]
  #:if collapse is not None
    #:set parts = parts + ['collapse({}) '.format(collapse)]
  #:endif
  #:if reduction
    #:set parts = parts + [f'reduction({op}:{reduction})']
  #:endif
  #:set directive = '!$acc parallel loop gang vector default(present) ' + ''.join(parts)
  $:directive
#:enddef
#:def GPU_DATA(code, copyin=None, copyout=None)
  #:set directive = '!$acc data ' + clause('copyin', copyin) + clause('copyout', copyout)
  $:directive
  $:code
  $:'!$acc end data'
#:enddef
#:def GPU_ROUTINE()
  !$acc routine seq
#:enddef
#:def GPU_UPDATE(host)
  !$acc update host(${host.strip('[]')}$)
#:enddef
#:def UNUSED(x)
  !$acc enter data copyin(${x}$)
#:enddef
#:endmute

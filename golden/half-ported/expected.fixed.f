      PROGRAM MAIN
      REAL A(20), B(20), T, S
      INTEGER I
      A = 2
      S = 0
C$OMP TARGET DATA MAP(TO:A)
C$OMP& MAP(FROM:B)
C$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO SIMD NUM_TEAMS(2) MAP(TO:A)
C$OMP& REDUCTION(+:S) PRIVATE(T)
      DO 10 I = 1, 20
        T = A(I)*I
        B(I) = T
        S = S + T
   10 CONTINUE
C$OMP END TARGET DATA
      IF (B(3) .NE. 6 .OR. S .NE. 420) STOP 1
      END

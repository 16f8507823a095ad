C     A combined construct split over lines applies to a labelled nest.
C     parallel-loops: 1
      PROGRAM DENSITY
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      PARAMETER (N = 8)
      DIMENSION C(N), P(N,N)
      DO 10 I = 1, N
         C(I) = I
   10 CONTINUE
      TRACE = 0
C$OMP TARGET DATA MAP(TO: C)
*$OMP1 MAP(FROM: P)
C$ACC DATA COPYIN(C) ! accomp: from omp
*$ACC1 COPYOUT(P) ! accomp: from omp
C$OMP TARGET TEAMS
C     the construct's name goes on below
C$OMP& DISTRIBUTE PARALLEL DO COLLAPSE(2)
!$OMP+ PRIVATE(PIJ) REDUCTION(+: TRACE) MAP(TOFROM: TRACE)
C$ACC PARALLEL LOOP ! accomp: from omp
C$ACC& COLLAPSE(2) ! accomp: from omp
!$ACC+ PRIVATE(PIJ) REDUCTION(+: TRACE) COPY(TRACE) ! accomp: from omp
      DO 30 J = 1, N
         DO 20 I = 1, N
            PIJ = 2*C(I)*C(J)
            P(I,J) = PIJ
            IF (I .EQ. J) TRACE = TRACE + PIJ
   20    CONTINUE
   30 CONTINUE
C$OMP END TARGET DATA
C$ACC END DATA ! accomp: from omp
      IF (TRACE .NE. 408 .OR. SUM(P) .NE. 2*36**2) ERROR STOP 1
      END

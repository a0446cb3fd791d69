(define (problem maint-5) (:domain maint) (:objects m0 m1 m2 m3 m4 - machine)
(:init (= (yield m0) 1) (= (yield m1) 2) (= (yield m2) 3) (= (yield m3) 1) (= (yield m4) 2))
(:metric maximize (reward)))

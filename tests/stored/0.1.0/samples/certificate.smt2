; cinch certificate 1 aac0f0a73ecf178975c25e74ad55a937431953f7c2af405d211a4f21e0b3f2d6
; compiler cinch 0.1.0
; solver Z3 4.8.12
; target x86-64

; claim Main.flips 0ce5e2483aa31156ca56185e478f187f5976877bbef630eb802ee8e5fd7bbe1b
; unfolds Main.flips 3eaf7e292ea4f43043c8b78ff1e025dba0bb90dde725fb1b737ca1b37583772c
; query src/Geometry.cinch:10:7: the claim of `flips`
(set-logic ALL)
(declare-fun t0 () (_ BitVec 32))
(declare-fun t1 () (_ BitVec 32))
(assert
(let ((t2 (bvxor t0 t1)))
(let ((t3 (bvxor t2 t1)))
(let ((t4 (= t0 t3)))
(let ((t5 (not t4)))
(and true t5))))))
(check-sat)
(reset)

; claim Main.lanewise c98542c37cebac507bb420c66420d61eeae6750d10184d502579d6114d1f1a44
; unfolds Main.lanewise d395050fc48351450796227295b0a1481c2d07b49ffd565f894170d63c4aac31
; unfolds Simd.lane e03f36ae08202ab485a954a5a56171ff68e9db377e91c281cc1910240576d3d5
; unfolds Prelude.Numbers.Ord.Scalar.<= 7419d471f41820f7d79cf24c9e90b7754b216e78b6d70b757363565f66e95735
; unfolds Prelude.Numbers.Ord.Scalar.< 33daf95017a01c58b322b37f1d01277da1b8a008cfe675b71605f1d5ab532751
; unfolds Simd.lane f7a75eb1bd67050b72981f9f0afce37d84d364b51cfd3b13743af50e84852531
; model 1 each.wrappingAdd
; model 1 lanes.count
; model 1 lanes.at
; query src/Geometry.cinch:12:7: the claim of `lanewise`
(set-logic ALL)
(declare-fun f0 () Int)
(declare-fun f6 () Int)
(assert
(let ((t1 f0))
(let ((t2 (< 1 t1)))
(let ((t3 (not t2)))
(let ((t4 (ite t3 t3 t2)))
(let ((t5 (not t4)))
(let ((t7 f6))
(let ((t8 (< t7 1)))
(let ((t9 (not t8)))
(let ((t10 (< 16 t7)))
(let ((t11 (not t10)))
(let ((t12 (and t9 t11)))
(let ((t13 (let ((x (* t7 4))) (ite (<= (- 9223372036854775808) x 9223372036854775807) x 0))))
(let ((t14 (= t1 t13)))
(let ((t15 (and t12 t14)))
(and true (<= (- 9223372036854775808) t1 9223372036854775807) t5 (<= (- 9223372036854775808) t7 9223372036854775807) t15))))))))))))))))
(check-sat)
(reset)

; claim Main.idle 659888c9ca98d6fb3298fdbbcb9f475a846ddc1938777c699033828012318990
; unfolds Prelude.Proofs.auto 4f826c065094bd436ea27693b96bf26868b615bc79189b4162570eda2a9444f3
; unfolds Main.idle e03f9e9dca92da908c4603551ae63e7a4337e8e97dde89608555a1e799877bc9
; unfolds Main.idle 6d38f90f2275cd98470bb24e8bf2cfe188695a202b168fb1bd57664286f15eba
; query src/Geometry.cinch:20:11: the claim of `idle`
(set-logic ALL)
(declare-fun t0 () Int)
(assert
(let ((t1 (let ((x (* t0 1))) (ite (<= 0 x 4294967295) x (+ (mod (- x 0) 4294967296) 0)))))
(let ((t2 (= t0 t1)))
(let ((t3 (not t2)))
(and true (<= 0 t0 4294967295) t3)))))
(check-sat)
(reset)

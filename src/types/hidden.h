// The types that constructors hide: the `a` of `data AnyShape = forall a. Shape a => AnyShape a`.
//
// Each is a data type of its own, with the parameters of the one that hides it. It is boxed, and specialising
// gives it a constructor for each type that the program packs. Until then it has one, which holds a function,
// so that no pass takes it to be known or harmless.
//
// While a body is inferred, each pattern that opens one sees a copy that equals no other type.
//
// A method such as `fromInt` is given no value from which to tell its instance. A type that has one is opened
// with a witness, an Int that says which type it is, and that goes to each function which asks for an
// instance.
//
// Reports: hidden-type.
#pragma once

#include "types/declare/written.h"

static inline bool type_is_hidden(const Type *type) {
    return type->data && type->data->hider;
}

static inline bool type_needs_witness(const Type *type) {
    return type->data && type->data->needs_witness;
}

// How often they mention a type that needs one.
uint32_t types_count_witnesses(TypeList types);

bool definition_takes_witnesses(const Definition *definition);

void hidden_declare(Checker *checker, Constructor *constructor, const AstConstructor *written);

// The type of a field of a constructor that hides some.
const Type *hidden_field(TypeScope *scope, const Constructor *constructor, const AstType *written);

// Requires that every signature has been declared.
void hidden_declare_constraints(Checker *checker, const Module *module);

// Takes away the constructors that specialising gave it.
void hidden_forget(Types *types, DataDecl *hidden);

// What the constructor asks of `actual` in place of the hidden type.
ConstraintList hidden_constraints(Types *types, const Type *hidden, const Type *actual);

// Whether it follows from what a constructor asks of a hidden type, which is one of its arguments. Returns
// that type, or null.
const Type *hidden_provider(Types *types, Constraint constraint);

// Whether parameter `param` stands in the method's type only as whole parameters, or the whole result.
bool method_has_whole(const Definition *method, uint32_t param);

// Whether the method's parameter `position`, or past the last its result, is declared to have that type.
bool method_is_whole_at(const Definition *method, uint32_t position, uint32_t param);

// The first such parameter, or else the method's arity.
uint32_t method_deciding_position(const Definition *method, uint32_t param);

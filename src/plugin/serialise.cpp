/* serialise.cpp: a clang plugin that writes out a unit's device code, with templates instantiated and every implicit
 * step explicit. compiler/dialects/cxx/tree.h describes the format, and the rest of that folder lowers it.
 *
 * Its arguments: the file to write; a prefix for symbols; then, for each directive that marks declarations, either
 * FIRST:END, a range of offsets in the source, or the name of a function. */
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/RecordLayout.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

#include <deque>

using namespace clang;

namespace
{

bool is_named(const NamedDecl *decl, StringRef name)
{
    return decl && decl->getIdentifier() && decl->getName() == name;
}

template <class Attribute> bool is_written(const Decl *decl)
{
    return decl->hasAttr<Attribute>() && !decl->getAttr<Attribute>()->isImplicit();
}

bool is_for_devices(const ValueDecl *decl)
{
    return is_written<CUDADeviceAttr>(decl) || is_written<CUDAConstantAttr>(decl) ||
           decl->getType()->isCUDADeviceBuiltinTextureType();
}

/* Finds the block that each launch gives its kernel, where constants and variables that are never assigned decide it.
 */
class Launches
{
  public:
    llvm::DenseMap<const Decl *, std::vector<const Expr *>> blocks; /* null for a use that is no launch */

    void search(const Stmt *stmt)
    {
        if (const auto *launch = dyn_cast_or_null<CUDAKernelCallExpr>(stmt); launch && launch->getDirectCallee()) {
            blocks[launch->getDirectCallee()->getCanonicalDecl()].push_back(launch->getConfig()->getArg(1));
            return;
        }
        if (const auto *binary = dyn_cast_or_null<BinaryOperator>(stmt); binary && binary->isAssignmentOp())
            note_change(binary->getLHS());
        if (const auto *unary = dyn_cast_or_null<UnaryOperator>(stmt); unary && !unary->isArithmeticOp())
            note_change(unary->getSubExpr());
        if (const auto *call = dyn_cast_or_null<CXXOperatorCallExpr>(stmt))
            note_change(call->getArg(call->isAssignmentOp() ? 0 : call->getNumArgs() - 1));
        if (const auto *name = dyn_cast_or_null<DeclRefExpr>(stmt); name && name->getDecl()->hasAttr<CUDAGlobalAttr>())
            blocks[name->getDecl()->getCanonicalDecl()].push_back(nullptr);
        if (stmt)
            for (const Stmt *child : stmt->children())
                search(child);
    }

    /* 0 if it is unknown. */
    long extent(const Expr *expr, unsigned axis, const ASTContext &context, int depth = 0) const
    {
        Expr::EvalResult result;
        if (!expr || depth > 16)
            return 0;
        if (expr->getType()->isIntegerType() && expr->EvaluateAsInt(result, context))
            return result.Val.getInt().getExtValue();
        expr = expr->IgnoreImplicit()->IgnoreParenCasts()->IgnoreImplicit();
        if (const auto *made = dyn_cast<CXXConstructExpr>(expr); made && made->getNumArgs())
            return extent(made->getArg(made->getNumArgs() == 3 ? axis : 0), axis, context, depth + 1);
        if (const auto *binary = dyn_cast<BinaryOperator>(expr); binary && binary->getOpcode() == BO_Mul)
            return extent(binary->getLHS(), axis, context, depth + 1) *
                   extent(binary->getRHS(), axis, context, depth + 1);
        const auto *name = dyn_cast<DeclRefExpr>(expr);
        const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
        return variable && variable->isLocalVarDecl() && !changed.contains(variable)
                   ? extent(variable->getInit(), axis, context, depth + 1)
                   : 0;
    }

  private:
    llvm::DenseSet<const Decl *> changed;

    void note_change(const Expr *place)
    {
        while (const auto *member = dyn_cast<MemberExpr>(place = place->IgnoreParens()))
            place = member->getBase();
        if (const auto *name = dyn_cast<DeclRefExpr>(place))
            changed.insert(name->getDecl());
    }
};

class Serialiser
{
  public:
    Serialiser(ASTContext &unit, llvm::raw_ostream &file, const std::vector<std::string> &given)
        : context(unit), sources(unit.getSourceManager()), mangler(unit.createMangleContext()), out(file),
          arguments(given)
    {
    }

    void write_unit()
    {
        find_roots(context.getTranslationUnitDecl());
        for (; !pending.empty(); pending.pop_front()) {
            pending.front()();
            out << "\n";
        }
    }

  private:
    ASTContext &context;
    const SourceManager &sources;
    std::unique_ptr<MangleContext> mangler;
    llvm::raw_ostream &out;
    const std::vector<std::string> &arguments;
    llvm::DenseMap<const void *, long> ids;
    llvm::DenseSet<const void *> listed, searched;
    std::deque<std::function<void()>> pending;
    Launches launches;

    /* ---- The format ---- */

    struct Node {
        llvm::raw_ostream &out;
        Node(llvm::raw_ostream &file, StringRef kind) : out(file)
        {
            out << "(" << kind;
        }
        Node(const Node &) = delete;
        ~Node()
        {
            out << ")";
        }
    };

    void number(StringRef key, long value)
    {
        if (value)
            out << " " << key << "=" << value;
    }

    void text(StringRef key, StringRef value)
    {
        out << " " << key << "=\"" << value.size() << ":" << value;
    }

    long id(const void *entity)
    {
        return ids.try_emplace(entity, ids.size() + 1).first->second;
    }

    void link(StringRef key, const void *entity, std::function<void()> write = nullptr)
    {
        out << " " << key << "=#" << id(entity);
        if (write && listed.insert(entity).second)
            pending.push_back(std::move(write));
    }

    void link(StringRef key, QualType type)
    {
        type = context.getCanonicalType(type);
        link(key, type.getAsOpaquePtr(), [this, type] { write_type(type); });
    }

    /* Fields and automatic variables are written where they are declared. */
    void link_decl(StringRef key, const Decl *decl)
    {
        decl = decl->getCanonicalDecl();
        const auto *variable = dyn_cast<VarDecl>(decl);
        if (const auto *function = dyn_cast<FunctionDecl>(decl))
            link(key, decl, [this, function] { write_function(function); });
        else if (const auto *record = dyn_cast<CXXRecordDecl>(decl))
            link(key, decl, [this, record] { write_record(record); });
        else if (variable && !variable->hasLocalStorage())
            link(key, decl, [this, variable] { write_global(variable); });
        else
            link(key, decl);
    }

    void place(SourceLocation location)
    {
        PresumedLoc presumed = sources.getPresumedLoc(location);
        if (presumed.isInvalid())
            return;
        const char *name = presumed.getFilename();
        number("line", presumed.getLine());
        number("system", sources.isInSystemHeader(location));
        link("file", name, [this, name] {
            Node node(out, "file");
            number("id", id(name));
            text("name", name);
        });
    }

    /* ---- Types ---- */

    void write_type(QualType type)
    {
        Node node(out, type->getTypeClassName());
        number("id", id(type.getAsOpaquePtr()));
        number("const", type.isConstQualified());
        number("volatile", type.isVolatileQualified());
        number("restrict", type.isRestrictQualified());
        text("name", type.getUnqualifiedType().getAsString(context.getPrintingPolicy()));
        if (!type->isIncompleteType() && !type->isPlaceholderType() && !type->isUndeducedType() &&
            !type->isDependentType()) {
            number("size", context.getTypeSizeInChars(type).getQuantity());
            number("alignment", context.getTypeAlignInChars(type).getQuantity());
        }
        if (const ArrayType *array = context.getAsArrayType(type))
            link("of", array->getElementType());
        else if (type->isPointerType() || type->isReferenceType())
            link("of", type->getPointeeType());
        else if (const auto *enumeration = dyn_cast<EnumType>(type))
            link("of", enumeration->getDecl()->getIntegerType());
        else if (const auto *complex = dyn_cast<ComplexType>(type))
            link("of", complex->getElementType());
        else if (const auto *vector = dyn_cast<VectorType>(type))
            link("of", vector->getElementType());
        else if (const CXXRecordDecl *record = type->getAsCXXRecordDecl())
            link_decl("record", record);
        if (const auto *array = dyn_cast<ConstantArrayType>(type))
            number("length", static_cast<long>(array->getZExtSize()));
        if (const auto *array = dyn_cast<VariableArrayType>(type)) {
            number("extent", id(array->getSizeExpr()));
            write(array->getSizeExpr());
        }
        if (const auto *function = dyn_cast<FunctionProtoType>(type)) {
            link("of", function->getReturnType());
            number("variadic", function->isVariadic());
            for (QualType parameter : function->param_types()) {
                Node child(out, "parameter");
                link("type", parameter);
            }
        }
    }

    void write_field(const FieldDecl *field, const LambdaCapture *capture)
    {
        Node node(out, "field");
        const ValueDecl *variable = capture && capture->capturesVariable() ? capture->getCapturedVar() : nullptr;
        number("id", id(field->getCanonicalDecl()));
        text("name", variable ? variable->getName() : field->getName());
        link("type", field->getType());
        link_decl("record", field->getParent());
        number("offset", static_cast<long>(context.getFieldOffset(field)));
        number("bit_field", field->isBitField());
        number("width", field->isBitField() ? field->getBitWidthValue(context) : 0);
        number("takes_no_room", field->isZeroSize(context) && !field->isBitField());
        number("captures", variable ? id(variable->getCanonicalDecl()) : 0);
        number("captures_this", capture && capture->capturesThis());
        number("extent", field->hasCapturedVLAType() ? id(field->getCapturedVLAType()->getSizeExpr()) : 0);
    }

    void write_record(const CXXRecordDecl *declared)
    {
        Node node(out, "record");
        const CXXRecordDecl *record = declared->getDefinition();
        const TypedefNameDecl *alias = declared->getTypedefNameForAnonDecl();
        number("id", id(declared));
        text("name", alias ? alias->getName() : declared->getName());
        number("union", declared->isUnion());
        number("c_linkage", declared->isExternCContext());
        place(declared->getLocation());
        if (!record || record->isDependentType())
            return;
        const ASTRecordLayout &layout = context.getASTRecordLayout(record);
        number("size", layout.getSize().getQuantity());
        number("data_size", layout.getDataSize().getQuantity());
        number("alignment", layout.getAlignment().getQuantity());
        number("complete", true);
        number("empty", record->isEmpty());
        number("indirect", !record->canPassInRegisters());
        number("dynamic", record->isDynamicClass());
        number("mutable",
               record->hasMutableFields() || (record->isLambda() && !record->getLambdaCallOperator()->isConst()));
        number("lambda", record->isLambda());
        number("needs_construction", record->hasNonTrivialDefaultConstructor());
        if (!record->hasTrivialDestructor() && record->getDestructor())
            link_decl("destructor", record->getDestructor());
        for (const CXXBaseSpecifier &base : record->bases()) {
            if (base.isVirtual())
                continue;
            Node child(out, "base");
            link("type", base.getType().getUnqualifiedType());
            number("offset", context.toBits(layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl())));
        }
        const LambdaCapture *capture = record->isLambda() ? record->captures_begin() : nullptr;
        for (const FieldDecl *field : record->fields())
            write_field(field, capture ? capture++ : nullptr);
    }

    /* ---- Constants ---- */

    void write_address(const APValue &value)
    {
        const auto *literal = value.getLValueBase().dyn_cast<const Expr *>();
        number("offset", value.getLValueOffset().getQuantity());
        if (const auto *target = value.getLValueBase().dyn_cast<const ValueDecl *>())
            link_decl("target", target);
        else if (literal)
            write(literal);
    }

    void write_parts(const APValue &value, QualType type)
    {
        const CXXRecordDecl *record = type->getAsCXXRecordDecl();
        if (value.isArray()) {
            QualType element = context.getAsArrayType(type)->getElementType();
            number("filler", value.hasArrayFiller());
            for (unsigned i = 0; i < value.getArrayInitializedElts(); i++)
                write_constant(value.getArrayInitializedElt(i), element);
            if (value.hasArrayFiller())
                write_constant(value.getArrayFiller(), element);
        } else if (value.isUnion() && value.getUnionField()) {
            link_decl("field", value.getUnionField());
            write_constant(value.getUnionValue(), value.getUnionField()->getType());
        } else if (value.isStruct()) {
            number("dynamic", record->isDynamicClass());
            for (unsigned i = 0; i < value.getStructNumBases(); i++)
                write_constant(value.getStructBase(i), record->bases_begin()[i].getType());
            for (const FieldDecl *field : record->fields())
                if (!field->isUnnamedBitField())
                    write_constant(value.getStructField(field->getFieldIndex()), field->getType());
        }
    }

    void write_constant(const APValue &value, QualType type)
    {
        bool is_aggregate = value.isArray() || value.isStruct() || value.isUnion();
        Node node(out, value.isInt()            ? "Integer"
                       : value.isFloat()        ? "Real"
                       : value.isLValue()       ? "Address"
                       : is_aggregate           ? "InitListExpr"
                       : !value.hasValue()      ? "ImplicitValueInitExpr"
                       : value.isComplexFloat() ? "Complex"
                                                : "OtherConstant");
        link("type", type);
        if (value.isInt()) {
            text("value", llvm::toString(value.getInt(), 10));
        } else if (value.isFloat()) {
            std::array<char, 64> digits{};
            value.getFloat().convertToHexString(digits.data(), 0, false, llvm::APFloat::rmNearestTiesToEven);
            text("value", digits.data());
        } else if (value.isComplexFloat()) {
            write_constant(APValue(value.getComplexFloatReal()), type->castAs<ComplexType>()->getElementType());
            write_constant(APValue(value.getComplexFloatImag()), type->castAs<ComplexType>()->getElementType());
        } else if (value.isLValue()) {
            write_address(value);
        } else {
            write_parts(value, type);
        }
    }

    bool write_if_constant(const Expr *expr)
    {
        const auto *name = dyn_cast<DeclRefExpr>(expr);
        const auto *member = dyn_cast<MemberExpr>(expr);
        bool is_read = expr->isPRValue() || (name && name->isNonOdrUse() == NOUR_Constant) ||
                       (member && member->isNonOdrUse() == NOUR_Constant);
        Expr::EvalResult result;
        if (!is_read || expr->getType().isNull() || expr->isValueDependent() ||
            !(expr->getType()->isArithmeticType() || expr->getType()->isEnumeralType()) ||
            !expr->EvaluateAsRValue(result, context) || result.HasSideEffects || result.HasUndefinedBehavior ||
            result.Val.isLValue())
            return false;
        write_constant(result.Val, expr->getType());
        return true;
    }

    /* ---- Declarations ---- */

    std::string symbol_of(GlobalDecl global)
    {
        const auto *decl = cast<NamedDecl>(global.getDecl());
        std::string symbol;
        llvm::raw_string_ostream stream(symbol);
        if (mangler->shouldMangleDeclName(decl))
            mangler->mangleName(global, stream);
        else
            stream << (decl->hasAttr<CUDAGlobalAttr>() ? "__device_stub__" : "") << decl->getName();
        return StringRef(symbol).ltrim('\1').str();
    }

    /* Only for what has not been emitted yet. */
    std::string give_symbol(const Decl *decl)
    {
        std::string symbol = arguments[1] + "_" + std::to_string(id(decl));
        const_cast<Decl *>(decl)->addAttr(AsmLabelAttr::CreateImplicit(context, symbol, true));
        return symbol;
    }

    static std::string title_of(const NamedDecl *decl)
    {
        std::string title;
        llvm::raw_string_ostream stream(title);
        PrintingPolicy policy = decl->getASTContext().getPrintingPolicy();
        policy.SuppressUnwrittenScope = true;
        policy.AnonymousTagLocations = false;
        decl->getNameForDiagnostic(stream, policy, true);
        return title;
    }

    void describe(const ValueDecl *decl)
    {
        number("id", id(decl->getCanonicalDecl()));
        text("name", decl->getIdentifier() ? decl->getName() : "");
        link("type", decl->getType());
        place(decl->getLocation());
        number("device", is_for_devices(decl));
        number("aligned", decl->getMaxAlignment() / 8);
    }

    void write_global(const VarDecl *declared)
    {
        Node node(out, "global");
        const VarDecl *variable = declared->getDefinition() ? declared->getDefinition() : declared;
        const VarDecl *initialised = declared->getInitializingDeclaration();
        describe(variable);
        /* The numbers after a $ depend on the order in which names are asked for. */
        std::string symbol = symbol_of(variable);
        text("symbol", StringRef(symbol).contains('$') ? give_symbol(variable) : symbol);
        number("external", variable->isExternallyVisible());
        number("c_linkage", variable->isExternC());
        number("defined", declared->getDefinition() || declared->getAnyInitializer());
        number("thread_local", variable->getTLSKind() != VarDecl::TLS_None);
        number("local", variable->isStaticLocal());
        number("shared", variable->hasAttr<CUDASharedAttr>());
        number("managed", variable->hasAttr<HIPManagedAttr>());
        const Expr *initializer = initialised ? initialised->getInit() : nullptr;
        const auto *made = dyn_cast_or_null<CXXConstructExpr>(initializer);
        if (!initializer || initializer->isValueDependent() ||
            (made && made->getConstructor()->isTrivial() && !made->getNumArgs()))
            return;
        if (const APValue *value = initialised->hasConstantInitialization() ? initialised->evaluateValue() : nullptr)
            write_constant(*value, variable->getType());
        else
            number("runs_code", true);
    }

    void write_variable(const VarDecl *variable)
    {
        if (!variable->hasLocalStorage()) {
            Node node(out, "static");
            link_decl("target", variable);
            return;
        }
        Node node(out, "variable");
        describe(variable);
        number("is_result", variable->isNRVOVariable());
        if (variable->hasInit() && !isa<ParmVarDecl>(variable))
            write(variable->getInit());
    }

    void write_initializer(const CXXCtorInitializer *initializer)
    {
        Node node(out, "initializer");
        if (initializer->isBaseInitializer())
            link("base", QualType(initializer->getBaseClass(), 0));
        write(initializer->getInit());
        const NamedDecl *member = initializer->getMember();
        const IndirectFieldDecl *nested = initializer->getIndirectMember();
        for (const NamedDecl *field :
             nested ? nested->chain() : ArrayRef(const_cast<NamedDecl **>(&member), !!member)) {
            Node step(out, "step");
            link_decl("field", field);
        }
    }

    void describe_kernel(const FunctionDecl *kernel)
    {
        if (const auto *bounds = kernel->getAttr<CUDALaunchBoundsAttr>()) {
            number("most_threads", bounds->getMaxThreads()->EvaluateKnownConstInt(context).getExtValue());
            if (bounds->getMinBlocks())
                number("least_blocks", bounds->getMinBlocks()->EvaluateKnownConstInt(context).getExtValue());
        }
        for (const Expr *block : launches.blocks.lookup(kernel->getCanonicalDecl())) {
            Node node(out, "launch");
            number("x", launches.extent(block, 0, context));
            number("y", launches.extent(block, 1, context));
            number("z", launches.extent(block, 2, context));
        }
    }

    void write_function(const FunctionDecl *declared)
    {
        Node node(out, "function");
        const FunctionDecl *function = declared->getDefinition() ? declared->getDefinition() : declared;
        const auto *method = dyn_cast<CXXMethodDecl>(function);
        const auto *constructor = dyn_cast<CXXConstructorDecl>(function);
        const auto *destructor = dyn_cast<CXXDestructorDecl>(function);
        bool is_kernel = function->hasAttr<CUDAGlobalAttr>();
        describe(function);
        text("title", title_of(function));
        text("symbol", symbol_of(constructor  ? GlobalDecl(constructor, Ctor_Complete)
                                 : destructor ? GlobalDecl(destructor, Dtor_Complete)
                                 : is_kernel  ? GlobalDecl(function, KernelReferenceKind::Stub)
                                              : GlobalDecl(function)));
        number("external", function->isExternallyVisible());
        number("unique", !function->hasBody() || context.GetGVALinkageForFunction(function) >= GVA_StrongExternal);
        number("c_linkage", function->isExternCContext() || function->isExternC());
        number("kernel", is_kernel);
        number("builtin", function->getBuiltinID() != 0);
        number("trivial", function->isTrivial());
        number("constructor", constructor != nullptr);
        number("destructor", destructor != nullptr);
        number("invoker", method && method->isLambdaStaticInvoker());
        if (method && method->isImplicitObjectMemberFunction()) {
            link("this", method->getThisType());
            link_decl("record", method->getParent());
        }
        if (!function->hasBody() || function->isDependentContext())
            return;
        for (const ParmVarDecl *parameter : function->parameters())
            write_variable(parameter);
        if (is_kernel)
            describe_kernel(function);
        if (constructor)
            for (const CXXCtorInitializer *initializer : constructor->inits())
                write_initializer(initializer);
        Node body(out, "body");
        write(function->getBody());
    }

    /* ---- Statements and expressions ---- */

    /* What a node that adds no meaning stands for; or the node itself. */
    static const Stmt *unwrapped(const Stmt *stmt)
    {
        if (isa<ParenExpr, ConstantExpr, SubstNonTypeTemplateParmExpr, AttributedStmt>(stmt))
            return *stmt->child_begin();
        if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(stmt))
            return argument->getExpr();
        if (const auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(stmt))
            return rewritten->getSemanticForm();
        if (const auto *name = dyn_cast<PredefinedExpr>(stmt))
            return name->getFunctionName();
        if (const auto *list = dyn_cast<InitListExpr>(stmt); list && list->isTransparent())
            return list->getInit(0);
        if (const auto *name = dyn_cast<DeclRefExpr>(stmt); name && isa<BindingDecl>(name->getDecl()))
            return cast<BindingDecl>(name->getDecl())->getBinding();
        return stmt;
    }

    /* ferry_mark(NUMBER, ((void)OPERAND, 0), ...) */
    void write_mark(const CallExpr *mark)
    {
        Node node(out, "mark");
        place(mark->getBeginLoc());
        number("number", mark->getArg(0)->EvaluateKnownConstInt(context).getExtValue());
        for (const Expr *argument : llvm::drop_begin(mark->arguments()))
            write(cast<CastExpr>(cast<BinaryOperator>(argument->IgnoreParens())->getLHS())->getSubExpr());
    }

    void describe_call(const CallExpr *call)
    {
        const auto *method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
        const auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParens());
        if (method && method->isVirtual() && !(member && member->hasQualifier())) {
            const Expr *object = member ? member->getBase() : call->getArg(0);
            number("virtual", method->getDevirtualizedMethod(object, false) != method);
        }
        if (const auto *written = dyn_cast<CXXOperatorCallExpr>(call))
            number("assigns", written->isAssignmentOp());
        if (call->getDirectCallee())
            link_decl("callee", call->getDirectCallee());
    }

    void describe_operation(const Stmt *stmt)
    {
        if (const auto *binary = dyn_cast<BinaryOperator>(stmt))
            text("op", binary->getOpcodeStr());
        if (const auto *unary = dyn_cast<UnaryOperator>(stmt)) {
            text("op", UnaryOperator::getOpcodeStr(unary->getOpcode()));
            number("postfix", unary->isPostfix());
        }
        if (const auto *conversion = dyn_cast<CastExpr>(stmt)) {
            text("cast", conversion->getCastKindName());
            number("implicit", isa<ImplicitCastExpr>(stmt) && !cast<ImplicitCastExpr>(stmt)->isPartOfExplicitCast());
        }
        if (const auto *name = dyn_cast<DeclRefExpr>(stmt))
            link_decl("target", name->getDecl());
        if (const auto *member = dyn_cast<MemberExpr>(stmt)) {
            link_decl("target", member->getMemberDecl());
            number("arrow", member->isArrow());
        }
        if (const auto *call = dyn_cast<CallExpr>(stmt))
            describe_call(call);
        if (const auto *literal = dyn_cast<StringLiteral>(stmt)) {
            text("bytes", literal->getBytes());
            number("wide", literal->getCharByteWidth() > 1);
        }
        if (const auto *trait = dyn_cast<UnaryExprOrTypeTraitExpr>(stmt); trait && trait->getKind() == UETT_SizeOf)
            link("measured", trait->getTypeOfArgument());
        if (const auto *label = dyn_cast<LabelStmt>(stmt))
            text("name", label->getName());
        if (const auto *jump = dyn_cast<GotoStmt>(stmt))
            text("name", jump->getLabel()->getName());
        if (const auto *exit = dyn_cast<ReturnStmt>(stmt); exit && exit->getNRVOCandidate())
            link_decl("candidate", exit->getNRVOCandidate());
    }

    void describe_construction(const Stmt *stmt)
    {
        if (const auto *made = dyn_cast<CXXConstructExpr>(stmt)) {
            link_decl("callee", made->getConstructor());
            number("zeroes", made->requiresZeroInitialization());
            number("elidable", made->isElidable());
            number("in_order", made->isListInitialization());
        }
        if (const auto *made = dyn_cast<CXXInheritedCtorInitExpr>(stmt))
            link_decl("callee", made->getConstructor());
        if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(stmt))
            number("extended", temporary->getExtendingDecl() != nullptr);
        if (const auto *made = dyn_cast<CXXNewExpr>(stmt))
            number("in_place", made->getOperatorNew()->isReservedGlobalPlacementOperator() && !made->isArray());
        if (const auto *list = dyn_cast<InitListExpr>(stmt)) {
            number("filler", list->hasArrayFiller());
            if (list->getInitializedFieldInUnion())
                link_decl("field", list->getInitializedFieldInUnion());
        }
        if (const auto *opaque = dyn_cast<OpaqueValueExpr>(stmt))
            number("same_as", id(opaque));
    }

    void write_all(std::initializer_list<const Stmt *> children)
    {
        for (const Stmt *child : children)
            write(child);
    }

    void write_declarations(const DeclStmt *stmt)
    {
        for (const Decl *decl : stmt->decls()) {
            if (const auto *variable = dyn_cast<VarDecl>(decl))
                write_variable(variable);
            if (const auto *whole = dyn_cast<DecompositionDecl>(decl))
                for (const BindingDecl *binding : whole->bindings())
                    if (binding->getHoldingVar())
                        write_variable(binding->getHoldingVar());
        }
    }

    /* Nodes whose own list of children has no fixed shape, or lacks something. */
    bool write_special_children(const Stmt *stmt)
    {
        if (const auto *test = dyn_cast<IfStmt>(stmt)) {
            number("constexpr", test->isConstexpr());
            write_all({test->getInit(), test->getConditionVariableDeclStmt(), test->getCond(), test->getThen(),
                       test->getElse()});
        } else if (const auto *loop = dyn_cast<WhileStmt>(stmt)) {
            write_all({nullptr, loop->getConditionVariableDeclStmt(), loop->getCond(), nullptr, loop->getBody()});
        } else if (const auto *choice = dyn_cast<SwitchStmt>(stmt)) {
            write_all(
                {choice->getInit(), choice->getConditionVariableDeclStmt(), choice->getCond(), choice->getBody()});
        } else if (const auto *declarations = dyn_cast<DeclStmt>(stmt)) {
            write_declarations(declarations);
        } else if (const auto *lambda = dyn_cast<LambdaExpr>(stmt)) {
            for (const Expr *capture : lambda->capture_inits())
                write(capture);
        } else if (const auto *initializer = dyn_cast<CXXDefaultInitExpr>(stmt)) {
            write(initializer->getExpr());
        } else if (const auto *made = dyn_cast<CXXNewExpr>(stmt)) {
            write_all({made->getNumPlacementArgs() ? made->getPlacementArg(0) : nullptr, made->getInitializer()});
        } else if (const auto *copy = dyn_cast<ArrayInitLoopExpr>(stmt)) {
            write_all({copy->getCommonExpr(), copy->getSubExpr(), copy->getCommonExpr()->getSourceExpr()});
        } else if (const auto *directive = dyn_cast<OMPExecutableDirective>(stmt)) {
            StringRef line = sources.getCharacterData(directive->getBeginLoc());
            text("pragma", line.split('\n').first);
            if (!directive->isStandaloneDirective())
                write(directive->getRawStmt());
        } else {
            return false;
        }
        return true;
    }

    void write(const Stmt *stmt)
    {
        const auto *expr = dyn_cast_or_null<Expr>(stmt);
        const auto *call = dyn_cast_or_null<CallExpr>(stmt);
        if (!stmt) {
            Node node(out, "none");
        } else if (call && is_named(call->getDirectCallee(), "ferry_mark")) {
            write_mark(call);
        } else if (expr && write_if_constant(expr)) {
            return;
        } else if (unwrapped(stmt) != stmt) {
            write(unwrapped(stmt));
        } else {
            write_node(stmt);
        }
    }

    void write_node(const Stmt *stmt)
    {
        Node node(out, isa<CastExpr>(stmt)                 ? "CastExpr"
                       : isa<CallExpr>(stmt)               ? "CallExpr"
                       : isa<CXXConstructExpr>(stmt)       ? "CXXConstructExpr"
                       : isa<OMPExecutableDirective>(stmt) ? "OpenMP"
                                                           : stmt->getStmtClassName());
        place(stmt->getBeginLoc());
        if (const auto *expr = dyn_cast<Expr>(stmt); expr && !expr->getType().isNull()) {
            link("type", expr->getType());
            number("glvalue", expr->isGLValue());
        }
        number("operator", isa<CXXOperatorCallExpr>(stmt));
        number("launch", isa<CUDAKernelCallExpr>(stmt));
        describe_operation(stmt);
        describe_construction(stmt);
        if (write_special_children(stmt))
            return;
        for (const Stmt *child : stmt->children())
            write(child);
        if (const auto *list = dyn_cast<InitListExpr>(stmt); list && list->hasArrayFiller())
            write(list->getArrayFiller());
        if (const auto *conversion = dyn_cast<CastExpr>(stmt))
            for (const CXXBaseSpecifier *base : conversion->path()) {
                Node step(out, "step");
                link("type", base->getType().getUnqualifiedType());
                number("virtual", base->isVirtual());
            }
    }

    /* ---- Where device code starts ---- */

    /* The argument that marks this declaration, counted from 1; or 0. */
    long marking_of(const NamedDecl *decl)
    {
        for (size_t i = arguments.size() - 1; i >= 2; i--) {
            auto [first, end] = StringRef(arguments[i]).split(':');
            unsigned low = 0, high = 0;
            if (first.getAsInteger(10, low) || end.getAsInteger(10, high)) {
                if (isa<FunctionDecl>(decl) && is_named(decl, first))
                    return static_cast<long>(i) - 1;
            } else if (unsigned at = sources.getFileOffset(decl->getLocation()); low <= at && at < high) {
                return static_cast<long>(i) - 1;
            }
        }
        return 0;
    }

    /* ferry/cxx.h passes each region, as a lambda, to an instance of ferry_lowered. */
    void write_region(const FunctionDecl *entry)
    {
        const CXXRecordDecl *closure = entry->getParamDecl(0)->getType()->getPointeeCXXRecordDecl();
        const DeclContext *owner = closure->getDeclContext();
        while (isa<CapturedDecl>(owner) || isLambdaCallOperator(owner))
            owner = isa<CapturedDecl>(owner) ? owner->getParent() : owner->getParent()->getParent();
        Node node(out, "region");
        text("symbol", give_symbol(entry));
        text("title", isa<NamedDecl>(owner) ? title_of(cast<NamedDecl>(owner)) : "");
        link_decl("target", closure->getLambdaCallOperator());
    }

    void consider(const DeclaratorDecl *decl)
    {
        const auto *function = dyn_cast<FunctionDecl>(decl);
        bool is_users = !sources.isInSystemHeader(decl->getLocation());
        if (function && is_named(function, "ferry_lowered"))
            return write_region(function);
        if (function && is_users && context.getLangOpts().CUDA && function->doesThisDeclarationHaveABody())
            launches.search(function->getBody());
        long marking = is_users ? marking_of(decl) : 0;
        if (!marking && !decl->hasAttr<CUDAGlobalAttr>() && !(is_for_devices(decl) && (is_users || !function)))
            return;
        Node node(out, "root");
        number("marking", marking);
        link_decl("target", decl);
    }

    void find_roots(const Decl *decl)
    {
        const auto *assertion = dyn_cast<StaticAssertDecl>(decl);
        const auto *message = assertion ? dyn_cast_or_null<StringLiteral>(assertion->getMessage()) : nullptr;
        if (const auto *functions = dyn_cast<FunctionTemplateDecl>(decl)) {
            for (const FunctionDecl *instance : functions->specializations())
                find_roots(instance);
        } else if (const auto *classes = dyn_cast<ClassTemplateDecl>(decl)) {
            for (const Decl *instance : classes->specializations())
                find_roots(instance);
        } else if (const auto *variables = dyn_cast<VarTemplateDecl>(decl)) {
            for (const Decl *instance : variables->specializations())
                find_roots(instance);
        } else if (const auto *befriended = dyn_cast<FriendDecl>(decl); befriended && befriended->getFriendDecl()) {
            find_roots(befriended->getFriendDecl());
        } else if (decl->isTemplated() || !searched.insert(decl).second) {
            return;
        } else if (isa<FunctionDecl, VarDecl>(decl)) {
            consider(cast<DeclaratorDecl>(decl));
        } else if (message && message->getString() == "ferry_mark") {
            write(cast<UnaryExprOrTypeTraitExpr>(assertion->getAssertExpr()->IgnoreImpCasts())
                      ->getArgumentExpr()
                      ->IgnoreParens());
        } else if (const auto *scope = dyn_cast<DeclContext>(decl)) {
            for (const Decl *member : scope->decls())
                find_roots(member);
        }
    }
};

class Consumer : public ASTConsumer
{
  public:
    explicit Consumer(std::vector<std::string> given) : arguments(std::move(given))
    {
    }

    /* clang knows managed variables, which the host reaches through a pointer, but reads the attribute only in HIP. */
    bool HandleTopLevelDecl(DeclGroupRef group) override
    {
        for (Decl *decl : group) {
            const auto *note = decl->getAttr<AnnotateAttr>();
            if (note && note->getAnnotation() == "ferry_managed") {
                decl->dropAttr<AnnotateAttr>();
                decl->addAttr(HIPManagedAttr::CreateImplicit(decl->getASTContext()));
            }
            if (isa<NamespaceDecl, LinkageSpecDecl>(decl))
                for (Decl *member : cast<DeclContext>(decl)->decls())
                    HandleTopLevelDecl(DeclGroupRef(member));
        }
        return true;
    }

    void HandleTranslationUnit(ASTContext &context) override
    {
        std::error_code error;
        llvm::raw_fd_ostream file(arguments[0], error);
        if (!error && !context.getDiagnostics().hasUncompilableErrorOccurred())
            Serialiser(context, file, arguments).write_unit();
    }

  private:
    std::vector<std::string> arguments;
};

class Action : public PluginASTAction
{
    std::vector<std::string> arguments;

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance & /*compiler*/, StringRef /*file*/) override
    {
        return std::make_unique<Consumer>(arguments);
    }

    bool ParseArgs(const CompilerInstance & /*compiler*/, const std::vector<std::string> &given) override
    {
        arguments = given;
        return arguments.size() >= 2;
    }

    ActionType getActionType() override
    {
        return AddBeforeMainAction;
    }
};

// NOLINTNEXTLINE(cert-err58-cpp): this is how clang finds a plugin
const FrontendPluginRegistry::Add<Action> registered("ferry", "serialises device code");

} // namespace

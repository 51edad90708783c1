; wavec -mcpu=gfx900
define i32 @f(i32 %x) !dbg !3 {
  %y = mul i32 %x, %x, !dbg !5
  %z = xor i32 %y, 7, !dbg !6
  ret i32 %z, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "a.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f(int, )", file: !1, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILexicalBlockFile(scope: !3, file: !DIFile(filename: "b\22.h", directory: ""), discriminator: 0)
!5 = !DILocation(line: 2, column: 9, scope: !3)
!6 = !DILocation(line: 300, scope: !4)

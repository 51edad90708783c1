; wavec -mtriple=amdgcn-- -mcpu=gfx600
; wavec -mtriple=amdgcn-- -mcpu=gfx1100
define amdgpu_cs {<4 x float>, float} @f(<4 x i32> inreg %d, i32 %index) {
  %pair = call {<4 x float>, i32} @llvm.amdgcn.struct.buffer.load.format.sl_v4f32i32s(<4 x i32> %d, i32 %index, i32 0, i32 0, i32 0)
  %value = extractvalue {<4 x float>, i32} %pair, 0
  %status = extractvalue {<4 x float>, i32} %pair, 1
  %bits = bitcast i32 %status to float
  %first = insertvalue {<4 x float>, float} poison, <4 x float> %value, 0
  %both = insertvalue {<4 x float>, float} %first, float %bits, 1
  ret {<4 x float>, float} %both
}

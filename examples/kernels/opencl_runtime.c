// MLIR's GPU runtime on OpenCL, for kernels in SPIR-V. The device must be able to use any memory of
// the process, as a CPU device can. These functions cannot return an error, so they print it.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>

static cl_device_id device;
static cl_context context;

static void check(cl_int status, const char *action) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL cannot %s: error %d\n", action, status);
  }
}

cl_program mgpuModuleLoad(const void *binary, size_t length) {
  cl_int status = CL_SUCCESS;
  if (context == NULL) {
    cl_platform_id platform = NULL;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
  }
  cl_program program = clCreateProgramWithIL(context, binary, length, &status);
  check(status, "read the binary");
  check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build it");
  return program;
}

void mgpuModuleUnload(cl_program program) { check(clReleaseProgram(program), "unload the binary"); }

// Each launch asks for its kernel anew.
cl_kernel mgpuModuleGetFunction(cl_program program, const char *name) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status, "find the kernel");
  return kernel;
}

cl_command_queue mgpuStreamCreate(void) {
  cl_int status = CL_SUCCESS;
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "make a queue");
  return queue;
}

void mgpuStreamSynchronize(cl_command_queue queue) { check(clFinish(queue), "run the kernel"); }

void mgpuStreamDestroy(cl_command_queue queue) { check(clReleaseCommandQueue(queue), "end a queue"); }

// MLIR does not say what an argument is, but OpenCL takes it only as what it is.
static cl_int set_argument(cl_kernel kernel, cl_uint index, void *value) {
  for (size_t size = 1; size < sizeof(void *); size *= 2) {
    if (clSetKernelArg(kernel, index, size, value) == CL_SUCCESS) {
      return CL_SUCCESS;
    }
  }
  cl_int status = clSetKernelArgSVMPointer(kernel, index, *(void **)value);
  return status == CL_SUCCESS ? status : clSetKernelArg(kernel, index, sizeof(void *), value);
}

void mgpuLaunchKernel(cl_kernel kernel, size_t grid_x, size_t grid_y, size_t grid_z, size_t block_x,
                      size_t block_y, size_t block_z, int32_t shared_bytes, cl_command_queue queue,
                      void **arguments, void **extra, size_t count) {
  (void)shared_bytes, (void)extra;
  for (cl_uint index = 0; index < count; index++) {
    check(set_argument(kernel, index, arguments[index]), "pass an argument");
  }
  const size_t block[] = {block_x, block_y, block_z};
  const size_t all[] = {grid_x * block_x, grid_y * block_y, grid_z * block_z};
  check(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, all, block, 0, NULL, NULL), "launch");
  check(clReleaseKernel(kernel), "release the kernel");
}

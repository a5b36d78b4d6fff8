/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A TLB entry names a device by its place in the memory map. But a
 * vCPU sees a new map a moment before its TLB is flushed, so an access can
 * reach the wrong device while another vCPU turns a BAR on or off. If it was
 * the APIC's EOI, that vCPU never takes an interrupt again.
 *
 * So find the device by its address. qemu_source.py puts this into QEMU's
 * accel/tcg/cputlb.c.
 */
static MemoryRegionSection *section_of(CPUState *cpu, CPUTLBEntryFull *full)
{
    int space = cpu_asidx_from_attrs(cpu, full->attrs), access = full->prot;
    hwaddr offset, length = TARGET_PAGE_SIZE;

    return address_space_translate_for_iotlb(cpu, space, full->phys_addr,
                                             &offset, &length, full->attrs,
                                             &access);
}


/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Snapshots and migration. The core is a library that other hosts use too, so
 * like libslirp it has a format of its own, which travels here as one buffer.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "hw/pci/msi.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "migration/vmstate.h"
#include "../core/state.h"
#include "device.h"

/* Not in post_save, whose type depends on QEMU's version. */
void ilkn_migration_free(IlknState *s)
{
    g_clear_pointer(&s->saved.data, g_free);
}

static IlknState *owner_of(IlknSavedCard *saved)
{
    return container_of(saved, IlknState, saved);
}

/* QEMU 10.0 crashes if the pre_save of a nested structure fails. */
static int ilkn_pre_save(void *opaque)
{
    IlknState *s = opaque;
    IlknSavedCard *saved = &s->saved;
    g_autoptr(GError) error = NULL;
    GBytes *bytes = ilkn_card_save(s->card, &error);
    gsize size;

    if (!bytes) {
        error_report("ilkn %s: cannot be saved: %s", s->name, error->message);
        return -EINVAL;
    }
    ilkn_migration_free(s);
    saved->data = g_bytes_unref_to_data(bytes, &size);
    saved->size = size;
    return 0;
}

static int card_pre_load(void *opaque)
{
    ilkn_migration_free(owner_of(opaque));
    return 0;
}

static int G_GNUC_PRINTF(2, 3) refuse(IlknState *s, const char *format, ...)
{
    g_autofree char *cause = NULL;
    va_list args;

    va_start(args, format);
    cause = g_strdup_vprintf(format, args);
    va_end(args);
    error_report("ilkn %s: the saved state is refused: %s", s->name, cause);
    return -EINVAL;
}

static bool size_is_possible(void *opaque, int version_id)
{
    IlknSavedCard *saved = opaque;

    if (saved->size > ILKN_MAX_SAVED_STATE) {
        refuse(owner_of(saved), "it is damaged: it claims %u bytes",
               saved->size);
        return false;
    }
    return true;
}

static int card_post_load(void *opaque, int version_id)
{
    IlknSavedCard *saved = opaque;
    IlknState *s = owner_of(saved);
    g_autofree uint8_t *data = g_steal_pointer(&saved->data);
    g_autoptr(GError) error = NULL;

    if (!ilkn_card_load(s->card, data, saved->size, &error)) {
        return refuse(s, "%s", error->message);
    }
    return 0;
}

static const VMStateDescription vmstate_ilkn_card = {
    .name = TYPE_ILKN "/card",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_load = card_pre_load,
    .post_load = card_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(size, IlknSavedCard),
        VMSTATE_VALIDATE("size is possible", size_is_possible),
        VMSTATE_VBUFFER_ALLOC_UINT32(data, IlknSavedCard, 0, NULL, size),
        VMSTATE_END_OF_LIST()
    },
};

/*
 * The core comes first. It names a property that differs, which configuration
 * space would report as a bad byte, and its reset must not follow the loading
 * of the INTx level.
 */
const VMStateDescription vmstate_ilkn = {
    .name = TYPE_ILKN,
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = ilkn_pre_save,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(saved, IlknState, 1, vmstate_ilkn_card, IlknSavedCard),
        VMSTATE_PCI_DEVICE(parent_obj, IlknState),
        VMSTATE_MSIX(parent_obj, IlknState),
        VMSTATE_STRUCT(parent_obj.exp.aer_log, IlknState, 1,
                       vmstate_pcie_aer_log, PCIEAERLog),
        VMSTATE_END_OF_LIST()
    },
};

/* A load compares each read-only bit of a capability, but these ones change. */
void ilkn_migration_init(IlknState *s)
{
    PCIDevice *pci = PCI_DEVICE(s);
    uint8_t *express = pci->cmask + pci->exp.exp_cap;
    uint8_t *aer = pci->cmask + pci->exp.aer_cap;

    pci_long_test_and_clear_mask(aer + PCI_ERR_CAP,
                                 PCI_ERR_CAP_FEP_MASK | PCI_ERR_CAP_TLP);
    memset(aer + PCI_ERR_HEADER_LOG, 0, PCI_ERR_HEADER_LOG_SIZE);
    memset(aer + PCI_ERR_TLP_PREFIX_LOG, 0, PCI_ERR_TLP_PREFIX_LOG_SIZE);
    /* pcie_aer_inject_error() writes 32 bits to the Device Status before it. */
    pci_set_word(express + PCI_EXP_LNKCAP, 0);
    if (msi_present(pci)) {
        pci_set_long(pci->cmask + pci->msi_cap + PCI_MSI_PENDING_64, 0);
    }
    pci_word_test_and_clear_mask(express + PCI_EXP_DEVSTA,
                                 PCI_EXP_DEVSTA_TRPND);
    /* An automatic serial number depends on the cards that came before. */
    pci_set_quad(pci->cmask + ILKN_SERIAL_CAP_OFFSET + sizeof(uint32_t), 0);
    ilkn_slot_allow_migration(pci);
}
